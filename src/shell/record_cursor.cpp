#include "shell/record_cursor.h"

#include "trail/search.h"

namespace strait::shell {

RecordCursor::RecordCursor(const std::string& path, std::shared_ptr<TrailKeys> keys)
    : inspector_(local_file_system(), path, std::move(keys)) {}

const DumpedRecord* RecordCursor::next() {
  for (;;) {
    if (records_.at_end()) {
      block_ = ahead_ ? std::exchange(ahead_, {}) : inspector_.next();
      if (!block_) return nullptr;
      records_ = RecordReader(block_->chunk);
    }
    const std::string_view rest = records_.rest();
    const Record& record = *records_.next();
    if (record.kind == RecordKind::begin) {
      current_.csn = record.transaction.csn;
      current_.transaction_id = record.transaction.transaction_id;
      current_.time = record.transaction.commit_time;
      has_begun_ = true;
    }
    if (std::string_view("IUDTSXA").find(static_cast<char>(record.kind)) == std::string_view::npos)
      continue;
    if (records_.at_end()) ahead_ = inspector_.next();
    const std::string_view following = !records_.at_end() ? records_.rest()
                                       : ahead_           ? ahead_->chunk.records
                                                          : std::string_view();
    // In a compressed block, the offsets of records would run past its end.
    current_.offset = std::max(trail::record_offset(*block_, rest), current_.offset + 1);
    current_.length = rest.size() - records_.rest().size();
    current_.record = record;
    current_.table =
        block_->chunk.schemas
            ->at(record.kind == RecordKind::truncate ? record.slots.at(0) : record.slot)
            .get();
    current_.is_first = std::exchange(has_begun_, false);
    current_.is_last = following.starts_with(static_cast<char>(RecordKind::commit));
    return &current_;
  }
}

}  // namespace strait::shell
