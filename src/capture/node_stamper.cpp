#include "capture/node_stamper.h"

#include "model/mark.h"
#include "trail/search.h"

namespace strait {

ChunkBuilder& NodeStamper::out() {
  if (std::exchange(has_begun_, true)) return out_;
  stamp_ = std::max(header_.commit_time, stamp_ + 1);
  out_.begin({position_, header_.csn, header_.transaction_id, stamp_, node_.name, position_});
  if (!writer_.empty()) out_.mark(writer_);
  return out_;
}

void NodeStamper::take_mark(const Record& record) {
  Mark mark = parse_mark(record.text);
  if (mark.is_news()) {
    stamp_ = std::max(stamp_, mark.clock);
    out().mark(record.text);
  } else if (writer_.empty()) {
    if (mark.is_repair) mark.mesh = node_.mesh;
    is_own_ = mark.mesh == node_.mesh;
    writer_ = serialize_mark(mark);
  }
}

Chunk NodeStamper::stamp(const Chunk& chunk) {
  for (RecordReader records(chunk); const Record* record = records.next();) {
    switch (record->kind) {
      case RecordKind::begin:
        header_ = record->transaction;
        position_ = header_.position;
        writer_.clear();
        is_own_ = has_begun_ = false;
        break;
      case RecordKind::mark: take_mark(*record); break;
      case RecordKind::commit:
        has_begun_ ? out_.commit(record->position) : out_.progress(record->position);
        break;
      case RecordKind::progress: out_.progress(record->position); break;
      default:
        if (!is_own_ || record->kind == RecordKind::ddl) out().append_encoded(records.encoded());
    }
  }
  Chunk stamped = out_.take();
  stamped.schemas = chunk.schemas;
  return stamped;
}

UnixMicros last_stamp(const FileTrail& trail, const TrailWriter& writer) {
  if (writer.durable_resume().empty()) return 0;
  const auto reader = trail.open_reader();
  if (const Position& near = writer.landmark().position;
      !near.empty() && near >= trail::oldest_resume(trail.directory()))
    reader->seek(trail::find_resume(trail.directory(), near));
  UnixMicros stamp = 0;
  while (const std::optional<TrailBlock> block = reader->next()) {
    for (RecordReader records(block->chunk); const Record* record = records.next();) {
      if (record->kind == RecordKind::begin)
        stamp = std::max(stamp, record->transaction.commit_time);
    }
  }
  return stamp;
}

}  // namespace strait
