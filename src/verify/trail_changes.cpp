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
  const auto add = [&](const std::string& name, const ColumnType& type) {
    const Column* column = schema.find_column(name);
    projection.usable &= column != nullptr && column->type == type;
    projection.columns.push_back(column == nullptr ? 0 : column - schema.columns.data());
  };
  if (const auto& mapped = pair.source.mapped) {
    for (const Column& column : mapped->logged_schema()->columns) {
      add(column.name, column.type);
      if (std::ranges::count(schema.key, projection.columns.back()) == 0)
        projection.outside_key.push_back(projection.columns.size() - 1);
    }
    projection.map_before = mapped->image_mapper(pair.source.selection, true);
    projection.map_after = mapped->image_mapper(pair.source.selection, false);
    return projection;
  }
  for (const ColumnPair& paired : pair.columns) add(paired.source.name, paired.source.type);
  // Without whole old rows, only the trail's own key tells which row changed.
  const bool whole_old_rows = schema.key.empty() || schema.whole_old_rows;
  projection.usable &=
      whole_old_rows ||
      std::ranges::is_permutation(schema.key, std::span(projection.columns).first(pair.key_size()));
  return projection;
}

Row TrailChanges::project(const Projection& projection, std::string_view image,
                          std::vector<Value>& out) {
  out.clear();
  if (image.empty()) return {};
  decoded_.resize(projection.width);
  decode_row(image, decoded_);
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
  if (record.kind == RecordKind::diverge || record.kind == RecordKind::ddl || !to.usable)
    return emit(PairChange::Kind::unreadable);
  const Row after = project(to, record.after, after_);
  Row before = project(to, record.before, before_);
  if (to.map_after) {
    const auto mapped = map_images(record.kind, to);
    return mapped ? emit(PairChange::Kind::row, mapped->first, mapped->second)
                  : emit(PairChange::Kind::unreadable);
  }
  if (before.empty() && record.kind == RecordKind::update) {
    before_ = after_;
    std::ranges::fill(std::span(before_).subspan(to.pair->key_size()), Value::absent());
    before = before_;
  }
  emit(PairChange::Kind::row, before, after);
}

/// `before_` and `after_` as the target has them, so that an update may become an insert or a
/// delete.
std::optional<std::pair<Row, Row>> TrailChanges::map_images(RecordKind kind, const Projection& to) {
  if (before_.empty() && kind == RecordKind::update) {
    before_ = after_;
    for (const size_t column : to.outside_key) before_[column] = Value::absent();
  }
  for (size_t i = 0; i < after_.size() && !before_.empty(); ++i) {
    if (after_[i].is_absent()) after_[i] = before_[i];
  }
  const Image before =
      before_.empty() ? Image::filtered_out : to.map_before(before_, mapped_before_);
  const Image after = after_.empty() ? Image::filtered_out : to.map_after(after_, mapped_after_);
  if (before == Image::unknown || after == Image::unknown) return std::nullopt;
  return std::pair(before == Image::mapped ? Row(mapped_before_) : Row(),
                   after == Image::mapped ? Row(mapped_after_) : Row());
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
        case RecordKind::ddl:
          if (!position_.empty()) pass(*record, sink);
          break;
        default: break;
      }
    }
  }
}

}  // namespace strait
