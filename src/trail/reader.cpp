#include "trail/reader.h"

#include "base/wait.h"
#include "trail/block_scanner.h"

namespace strait::trail {
namespace {

/// A watch follows a file, not its name. After this much silence the reader opens the name again,
/// in case the end file was removed and rebuilt.
constexpr std::chrono::seconds kReopenAfter{30};

class Reader final : public TrailReader {
 public:
  explicit Reader(Directory directory)
      : directory_(std::move(directory)), end_path_(directory_.end_path()) {
    if (!files().exists(end_path_)) throw not_recovered(end_path_ + " is missing");
    end_file_ = files().open(end_path_, OpenMode::read);
    refresh_end();
  }

  const std::string& trail_id() const override { return trail_id_; }

  void seek(TrailPosition position) override {
    refresh_end();
    if (position > end_) throw past_the_end(position);
    BlockScanner scanner = open_file(position.sequence);
    BlockDecoder decoder;
    while (scanner.position() < position) {
      const BlockHeader header = scanner.read_header();
      if (header.kind == BlockKind::end_of_file) break;
      if (header.kind == BlockKind::schemas) {
        decoder.decode(scanner, header);
      } else {
        scanner.skip(header);
      }
    }
    if (position.offset != 0 && scanner.position() != position) {
      throw damage(scanner.path(), position.offset,
                   "no block starts there, so this is not the file that the reader left");
    }
    scanner_ = std::move(scanner);
    decoder_ = std::move(decoder);
  }

  std::optional<TrailBlock> next() override {
    while (has_more()) {
      const BlockHeader header = scanner_->read_header();
      if (header.kind == BlockKind::end_of_file) {
        scanner_ = open_file(scanner_->position().sequence + 1);
        decoder_.start_file();
      } else if (auto block = decoder_.decode(*scanner_, header)) {
        return block;
      }
    }
    return std::nullopt;
  }

  void wait(const std::stop_token& stop) override {
    throw_if_stopped(stop);
    for (;;) {
      // Watch before looking, or a write between the two would be missed.
      if (!watch_) watch_ = files().watch(end_path_);
      if (has_more()) return;
      const auto started = std::chrono::steady_clock::now();
      watch_->wait(kReopenAfter, stop);
      if (std::chrono::steady_clock::now() - started >= kReopenAfter && files().exists(end_path_)) {
        watch_.reset();
        end_file_ = files().open(end_path_, OpenMode::read);
      }
    }
  }

  bool is_encrypted() const override { return scanner_ && !scanner_->file_header().key.empty(); }

  std::string locate(TrailPosition position) const override {
    return trail::locate(directory_.file_path(position.sequence), position.offset);
  }

 private:
  FileSystem& files() const { return directory_.files(); }

  bool has_more() {
    if (scanner_ && scanner_->position() < end_) return true;
    refresh_end();
    if (!scanner_) {
      const std::vector<uint64_t> sequences = directory_.sequences();
      scanner_ = open_file(sequences.empty() ? end_.sequence : sequences.front());
    }
    return scanner_->position() < end_;
  }

  void refresh_end() {
    const auto published = read_end(*end_file_, end_path_);
    if (!published) throw not_recovered(end_path_ + " is not intact");
    if (trail_id_.empty()) trail_id_ = published->trail_id;
    if (published->trail_id != trail_id_) {
      throw damage(end_path_, 0, "the trail was replaced while it was being read");
    }
    end_ = published->position;
    if (scanner_) limit(*scanner_);
  }

  BlockScanner open_file(uint64_t sequence) const {
    BlockScanner scanner = BlockScanner::open(directory_, sequence, trail_id_);
    limit(scanner);
    return scanner;
  }

  void limit(BlockScanner& scanner) const {
    if (scanner.position().sequence == end_.sequence) {
      scanner.set_limit(end_.offset);
    } else {
      scanner.set_limit_to_file_size();
    }
  }

  Error not_recovered(std::string cause) const {
    return {"cannot read the trail " + directory_.trail_path(), std::move(cause),
            "start the process that writes this trail, which records where it ends",
            Retry::automatic};
  }

  /// After a power cut the end file lags behind the data until the writer has recovered.
  Error past_the_end(TrailPosition position) const {
    const std::string path = directory_.file_path(position.sequence);
    const std::string cause = locate(position) + " lies past the trail's end, in " + locate(end_);
    if (files().exists(path) && files().open(path, OpenMode::read)->size() >= position.offset) {
      return not_recovered(cause);
    }
    return damage(path, position.offset, cause);
  }

  const Directory directory_;
  const std::string end_path_;
  std::unique_ptr<File> end_file_;
  std::unique_ptr<FileWatch> watch_;
  std::string trail_id_;
  TrailPosition end_;
  std::optional<BlockScanner> scanner_;  ///< Empty until the first read or seek.
  BlockDecoder decoder_;
};

}  // namespace

std::unique_ptr<TrailReader> open_reader(Directory directory) {
  return std::make_unique<Reader>(std::move(directory));
}

}  // namespace strait::trail
