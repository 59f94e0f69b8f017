#include "connectors/feed/recorder.h"

#include <algorithm>

#include "connectors/feed/definition.h"

namespace strait::feed {

void Recorder::Table::define(std::optional<TableDefinition> now) {
  places.clear();
  slot.reset();
  definition = std::move(now);
  if (!definition) return;
  for (const Column& column : definition->schema.columns)
    places.emplace(column.name, places.size());
}

std::optional<ColumnIndex> Recorder::Table::place_of(std::string_view name, size_t guess) const {
  const std::vector<Column>& columns = definition->schema.columns;
  if (guess < columns.size() && columns[guess].name == name) return guess;
  const auto found = places.find(name);
  return found == places.end() ? std::nullopt : std::optional(found->second);
}

Recorder::Recorder(const SourceContext& context, const Position& resume)
    : ddl_(context.ddl), book_(*context.ledger) {
  book_.rewind(resume);
  unseen_ = book_.read();
}

void Recorder::begin(Position position, uint64_t csn, uint64_t transaction_id, UnixMicros time) {
  position_ = std::move(position);
  header_ = {position_, csn, transaction_id, time};
}

Recorder::Table& Recorder::find(std::string_view schema, std::string_view name) {
  const TableId id = table_id(schema, name);
  const auto [found, is_new] = tables_.try_emplace(id);
  Table& table = found->second;
  TableBook::Entry& entry = table.entry;
  if (is_new) {
    if (auto known = unseen_.extract(id)) entry = std::move(known.mapped());
    // A table may show only by its first rows. The Extract leaves out one that it does not want.
    table.is_captured = entry.is_chosen.value_or(!ddl_) ||
                        (ddl_ && ddl_->selects({std::string(schema), std::string(name)}));
    if (entry.announced) table.define(entry.announced->definition);
  }
  if (entry.given && entry.given->from <= position_) {
    table.define(entry.latest()->definition);
    entry.given.reset();
  }
  return table;
}

Recorder::Table* Recorder::captured(std::string_view schema, std::string_view name) {
  Table& table = find(schema, name);
  const bool starts_later = table.entry.given && (table.entry.is_reloaded || !table.definition);
  return table.is_captured && !starts_later ? &table : nullptr;
}

const TableDefinition* Recorder::definition(std::string_view schema, std::string_view name) {
  const Table& table = find(schema, name);
  return table.definition ? &*table.definition : nullptr;
}

void Recorder::redefine(const TableName& name, SchemaChange change) {
  Table& table = find(name.schema, name.name);
  change.before = table.definition;
  if (change.changes_nothing()) return;
  table.entry.announced = {position_, change.after};
  book_.announce(table_id(name.schema, name.name), *table.entry.announced);
  table.define(change.after);
  if (captured(name.schema, name.name) == nullptr) return;
  if (ddl_) return out().ddl(add_slot(change.table()), serialize_change(change));
  if (!change.before) return;
  if (!change.after) return out().diverge(add_slot(change.table()), "it was dropped on the source");
  if (change.renamed.empty() && change.fills.empty()) return out().reshape(slot_of(table));
  out().diverge(slot_of(table), "on the source a column was renamed, or added with a value");
}

SchemaSlot Recorder::add_slot(const TableSchema& schema) {
  schemas_.push_back(std::make_shared<TableSchema>(schema));
  shared_schemas_.reset();
  return static_cast<SchemaSlot>(schemas_.size() - 1);
}

SchemaSlot Recorder::slot_of(Table& table) {
  if (!table.slot) table.slot = add_slot(table.definition->schema);
  return *table.slot;
}

ChunkBuilder& Recorder::out() {
  if (!std::exchange(has_begun_, true)) builder_.begin(header_);
  if (!truncated_.empty()) builder_.truncate(std::exchange(truncated_, {}));
  return builder_;
}

void Recorder::change(RecordKind kind, Table& table, Row before, Row after) {
  out().change(kind, slot_of(table), before, after);
}

/// Those in a row go together, as tables that refer to each other must.
void Recorder::truncate(Table& table) {
  if (std::ranges::count(truncated_, slot_of(table)) == 0) truncated_.push_back(slot_of(table));
}

void Recorder::commit(std::string_view resume) {
  if (!has_begun_ && truncated_.empty()) return builder_.progress(resume);
  out().commit(resume);
  has_begun_ = false;
}

Chunk Recorder::take() {
  if (!shared_schemas_) shared_schemas_ = std::make_shared<SchemaSet>(schemas_);
  Chunk chunk = builder_.take();
  chunk.schemas = shared_schemas_;
  return chunk;
}

}  // namespace strait::feed
