#include "apply/trail_cursor.h"

#include "base/error.h"

namespace strait {

void TrailCursor::seek(TrailPosition position) {
  records_ = RecordReader({}, nullptr);
  release();
  ahead_.reset();
  start_ = end_ = position;
  trail_.seek(position);
}

void TrailCursor::read_ahead() {
  if (ahead_) return;
  has_failed_ = true;
  ahead_ = trail_.next();
  has_failed_ = false;
}

const Record* TrailCursor::next() {
  while (records_.at_end()) {
    read_ahead();
    if (!ahead_) return nullptr;
    const TrailBlock& block = blocks_.emplace_back(std::move(*ahead_));
    ahead_.reset();
    held_bytes_ += block.chunk.records.size() + sizeof(TrailBlock);
    start_ = block.start;
    end_ = block.end;
    records_ = RecordReader(block.chunk);
  }
  last_ = records_.rest();
  return records_.next();
}

bool TrailCursor::commit_follows() {
  constexpr char kCommit = static_cast<char>(RecordKind::commit);
  if (!records_.at_end()) return records_.rest().front() == kCommit;
  read_ahead();
  return ahead_ && ahead_->chunk.records.starts_with(kCommit);
}

void TrailCursor::release() {
  while (blocks_.size() > (records_.at_end() ? 0 : 1)) blocks_.pop_front();
  held_bytes_ = 0;
}

Error TrailCursor::malformed(const MalformedBytes& cause) {
  has_failed_ = true;
  return {"cannot read the trail at " + trail_.locate(start_), cause.what(),
          "run the release of Strait that wrote it, or a later one"};
}

}  // namespace strait
