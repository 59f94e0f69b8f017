#include "trail/inspector.h"

namespace strait::trail {

Inspector::Inspector(FileSystem& files, const std::string& path, std::shared_ptr<TrailKeys> keys)
    : keys_(std::move(keys)) {
  if (files.exists(path)) {
    open_one_file(files, path);
  } else {
    open_whole_trail(files, path);
  }
  first_file_ = scanner_->file_header();
}

void Inspector::open_one_file(FileSystem& files, const std::string& path) {
  BlockScanner scanner(files, path, keys_.get());
  last_sequence_ = scanner.file_header().sequence;
  if (const auto trail_path = trail_of_file(path)) {
    end_ = Directory(files, *trail_path).published_end();
    if (end_ && end_->trail_id != scanner.file_header().trail_id) end_.reset();
  }
  enter(std::move(scanner));
}

void Inspector::open_whole_trail(FileSystem& files, const std::string& path) {
  directory_.emplace(files, path, keys_);
  const std::vector<uint64_t> sequences = directory_->sequences();
  if (sequences.empty()) {
    throw Error("cannot read the trail " + path, "no trail file has that name or prefix",
                "name a directory and prefix, such as strait-home/dirdat/aa, or one trail file");
  }
  end_ = directory_->published_end();
  if (end_ && end_->position.sequence < sequences.front()) end_.reset();
  last_sequence_ = end_ ? end_->position.sequence : sequences.back();
  enter(BlockScanner::open(*directory_, sequences.front(), end_ ? end_->trail_id : ""));
}

void Inspector::enter(BlockScanner scanner) {
  if (end_ && end_->position.sequence == scanner.position().sequence) {
    scanner.set_limit(end_->position.offset);
  } else {
    scanner.set_limit_to_file_size();
  }
  scanner_ = std::move(scanner);
  decoder_ = {};  // Remembering schemas would hide a file that does not stand alone.
}

bool Inspector::at_end() const {
  if (end_) return scanner_->position() >= end_->position;
  return scanner_->position().sequence == last_sequence_ && scanner_->at_limit();
}

std::optional<TrailBlock> Inspector::next() {
  while (!at_end()) {
    const BlockHeader header = scanner_->read_header();
    if (header.kind == BlockKind::end_of_file) {
      const uint64_t sequence = scanner_->position().sequence;
      if (sequence == last_sequence_) break;
      enter(BlockScanner::open(*directory_, sequence + 1, first_file_.trail_id));
    } else if (auto block = decoder_.decode(*scanner_, header)) {
      return block;
    }
  }
  return std::nullopt;
}

}  // namespace strait::trail
