#include "verify/trail_changes.h"

#include <algorithm>

namespace strait {

TrailChanges::TrailChanges(const FileTrail& trail, TrailPosition start,
                           const std::vector<const Pair*>& pairs)
    : reader_(trail.open_reader()) {
  reader_->seek(start);
  for (const Pair* pair : pairs) pairs_.emplace(pair->source_table->id, pair);
}

void TrailChanges::use_schemas(const std::shared_ptr<const SchemaSet>& schemas) {
  if (!schemas || schemas == schemas_) return;
  schemas_ = schemas;
  by_slot_.clear();
  for (const SchemaRef& schema : *schemas) {
    std::vector<Projection>& projections = by_slot_.emplace_back();
    if (!schema) continue;
    for (auto [entry, end] = pairs_.equal_range(schema->id); entry != end; ++entry)
      projections.push_back(projection_of(*entry->second, *schema));
  }
}

TrailChanges::Projection TrailChanges::projection_of(const Pair& pair, const TableSchema& schema) {
  Projection projection{&pair, schema.columns.size()};
  for (const ColumnPair& paired : pair.columns) {
    const Column* column = schema.find_column(paired.source.name);
    projection.usable &= column != nullptr && column->type == paired.source.type;
    projection.columns.push_back(column == nullptr ? 0 : column - schema.columns.data());
  }
  // Without whole old rows, only the trail's own key tells which row changed.
  const bool whole_old_rows = schema.key.empty() || schema.whole_old_rows;
  projection.usable &=
      whole_old_rows ||
      std::ranges::is_permutation(schema.key, std::span(projection.columns).first(pair.key_size()));
  return projection;
}

Row TrailChanges::project(const Projection& projection, std::string_view image,
                          std::vector<Value>& out) {
  if (image.empty()) return {};
  decoded_.resize(projection.width);
  decode_row(image, decoded_);
  out.clear();
  for (const size_t column : projection.columns) out.push_back(decoded_[column]);
  return out;
}

void TrailChanges::pass(const Record& record, const std::function<void(const PairChange&)>& sink) {
  const bool truncates = record.kind == RecordKind::truncate;
  for (const SchemaSlot slot : truncates ? std::span(record.slots) : std::span(&record.slot, 1)) {
    for (const Projection& to : by_slot_[slot]) {
      if (position_ >= to.pair->replicated->start) pass(record, to, sink);
    }
  }
}

void TrailChanges::pass(const Record& record, const Projection& to,
                        const std::function<void(const PairChange&)>& sink) {
  const auto emit = [&](PairChange::Kind kind, Row before = {}, Row after = {}) {
    sink({to.pair, kind, position_, transaction_id_, before, after});
  };
  if (record.kind == RecordKind::truncate) return emit(PairChange::Kind::truncate);
  if (record.kind == RecordKind::diverge || !to.usable) return emit(PairChange::Kind::unreadable);
  const Row after = project(to, record.after, after_);
  Row before = project(to, record.before, before_);
  if (before.empty() && record.kind == RecordKind::update) {
    before_ = after_;
    std::ranges::fill(std::span(before_).subspan(to.pair->key_size()), Value::absent());
    before = before_;
  }
  emit(PairChange::Kind::row, before, after);
}

void TrailChanges::read(const std::function<void(const PairChange&)>& sink, TrailPosition limit) {
  while (const auto block = reader_->next()) {
    if (block->start > limit) return;
    use_schemas(block->chunk.schemas);
    RecordReader records(block->chunk);
    while (const Record* record = records.next()) {
      switch (record->kind) {
        case RecordKind::begin:
          position_ = record->transaction.position;
          transaction_id_ = record->transaction.transaction_id;
          break;
        case RecordKind::insert:
        case RecordKind::update:
        case RecordKind::remove:
        case RecordKind::truncate:
        case RecordKind::diverge:
          if (!position_.empty()) pass(*record, sink);
          break;
        default: break;
      }
    }
  }
}

}  // namespace strait
