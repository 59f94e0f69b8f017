#include "capture/gate.h"

namespace strait {

Chunk Gate::pass(Chunk chunk) {
  if (is_open_) return chunk;
  const Position before = resume_;
  std::string_view rest = chunk.records;
  for (RecordReader records(chunk); const Record* record = records.next(); rest = records.rest()) {
    if (record->kind == RecordKind::begin && record->transaction.position >= resume_) {
      if (!first_csn_) first_csn_ = record->transaction.csn;
      is_open_ = first_.is_reached_by(record->transaction);
      if (is_open_) break;
      has_skipped_ = true;
    } else if (record->kind == RecordKind::commit || record->kind == RecordKind::progress) {
      if (record->position > resume_) resume_ = record->position;
    }
  }
  ChunkBuilder start;
  if (resume_ != before) start.progress(resume_);
  Chunk left = start.take();
  const size_t cut = chunk.records.size() - rest.size();
  if (chunk.committed_size > cut) {
    left.committed_size = left.records.size() + chunk.committed_size - cut;
    left.resume = chunk.resume;
  }
  left.records += rest;
  left.schemas = std::move(chunk.schemas);
  return left;
}

std::optional<Chunk> cut_after(const Chunk& chunk, UnixMicros time) {
  Chunk cut{.schemas = chunk.schemas};
  std::string_view rest = chunk.records;
  for (RecordReader records(chunk); const Record* record = records.next(); rest = records.rest()) {
    if (record->kind == RecordKind::commit || record->kind == RecordKind::progress) {
      cut.resume = record->position;
    } else if (record->kind == RecordKind::begin && record->transaction.commit_time > time) {
      cut.committed_size = chunk.records.size() - rest.size();
      cut.records = chunk.records.substr(0, cut.committed_size);
      return cut;
    }
  }
  return std::nullopt;
}

}  // namespace strait
