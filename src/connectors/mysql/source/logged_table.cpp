#include "connectors/mysql/source/logged_table.h"

#include <fmt/core.h>

#include "connectors/mysql/binlog/json.h"
#include "connectors/mysql/binlog/wire.h"
#include "connectors/mysql/source/definition.h"

namespace strait::mysql {
namespace {

/// The servers' own columns for indexes on expressions and on long values.
bool is_hidden(const std::string& name) {
  return name.starts_with("!hidden!") || name.starts_with("DB_ROW_HASH_");
}

std::vector<DeclaredColumn> declare_columns(const TableMap& map,
                                            const LoggedTable::Sources& sources) {
  std::optional<std::vector<DeclaredColumn>> current;
  std::vector<DeclaredColumn> columns;
  for (const LoggedColumn& logged : map.columns) {
    DeclaredColumn column{.name = logged.name,
                          .type = type_in_log(logged, sources.charsets, sources.flavor)};
    const auto describes_it = [&](const DeclaredColumn* known) {
      return known != nullptr && known->type.storage() == column.type.storage();
    };
    const DeclaredColumn* known = sources.facts.column_at(logged.name, sources.position);
    if (!describes_it(known)) {
      if (!current) current = sources.read_columns();
      known = find_column(*current, logged.name);
    }
    column.generated = known != nullptr ? known->generated : is_hidden(logged.name);
    if (describes_it(known)) column.type = known->type;
    column.nullable = logged.nullable;
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace

LoggedTable::LoggedTable(const TableName& name, TableMap map, const Sources& sources) {
  if (!map.has_names) {
    throw Unfollowable(
        "its rows were logged without their columns' names; keep binlog_row_metadata at FULL");
  }
  const std::vector<DeclaredColumn> columns = declare_columns(map, sources);
  std::vector<std::string> key;
  key.reserve(map.key.size());
  for (const size_t column : map.key) key.push_back(columns[column].name);
  TableSchema schema = schema_of(name, columns, key);
  schema.whole_old_rows = sources.keeps_old_rows && !schema.key.empty();
  schema_ = std::make_shared<TableSchema>(std::move(schema));
  if (schema_->columns.empty()) throw Unfollowable("it has only computed columns");

  size_t next_index = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    json_fields_ += map.columns[i].type == StoredType::json ? 1 : 0;
    Field& field = fields_.emplace_back(
        ColumnDecoder(std::move(map.columns[i]), columns[i].type, sources.charsets));
    if (columns[i].generated) continue;
    field.index = next_index++;
    field.in_old_row = has_whole_old_rows() || std::ranges::count(schema_->key, field.index) > 0;
    const Value fallback = sources.facts.default_at(columns[i].name, sources.position);
    field.has_default = !fallback.is_absent();
    if (fallback.has_bytes()) field.default_value = fallback.bytes();
  }
  for (Image* image : {&before_, &after_}) {
    image->stored.resize(fields_.size());
    image->values.resize(next_index);
    image->scratch.resize(next_index);
  }
}

void LoggedTable::read_image(ByteReader& bytes, std::string_view present, Image& image) const {
  size_t count = 0;
  for (size_t i = 0; i < fields_.size(); ++i) count += bit_is_set(present, i) ? 1 : 0;
  const std::string_view nulls = bytes.bytes(bitmap_size(count));
  for (size_t i = 0, seen = 0; i < fields_.size(); ++i) {
    if (!bit_is_set(present, i)) {
      image.stored[i] = Value::absent();
    } else {
      image.stored[i] =
          bit_is_set(nulls, seen++) ? Value::null() : Value(fields_[i].decoder.take(bytes));
    }
  }
}

/// A bit for each JSON column of the table, set where the image has changes; or nothing.
std::string_view LoggedTable::read_json_marks(ByteReader& bytes) const {
  const uint64_t options = read_packed(bytes);
  if (options > 1) throw MalformedBytes("a row has options that this release does not know");
  return options == 0 ? "" : bytes.bytes(bitmap_size(json_fields_));
}

void LoggedTable::convert(size_t field, Image& image) const try {
  const size_t index = fields_[field].index;
  const Value stored = image.stored[field];
  image.values[index] =
      stored.has_bytes()
          ? Value(fields_[field].decoder.decode(stored.bytes(), image.scratch[index]))
          : stored;
} catch (const Unfollowable& error) {
  throw Unfollowable(
      fmt::format("its column {} {}", fields_[field].decoder.logged().name, error.what()));
}

bool LoggedTable::changes_key() const {
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (!fields_[i].in_old_row) continue;
    if (before_.stored[i].is_absent() || after_.stored[i] != before_.stored[i]) return true;
  }
  return false;
}

void LoggedTable::convert_before() {
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (!fields_[i].in_old_row) continue;
    if (before_.stored[i].is_absent()) {
      throw Unfollowable(
          "an old row in the log lacks a column that is needed; keep binlog_row_image at FULL");
    }
    convert(i, before_);
  }
}

void LoggedTable::convert_after(std::string_view json_marks) {
  for (size_t i = 0, json_field = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    const bool has_changes = !json_marks.empty() &&
                             field.decoder.logged().type == StoredType::json &&
                             bit_is_set(json_marks, json_field++) && after_.stored[i].has_bytes();
    if (field.index == kLeftOut) continue;
    if (!has_changes) {
      convert(i, after_);
      continue;
    }
    if (!before_.stored[i].has_bytes()) {
      throw Unfollowable(
          "the log has a change to a JSON document without the document; do not combine "
          "binlog_row_value_options = PARTIAL_JSON with a binlog_row_image other than FULL");
    }
    std::string& text = after_.scratch[field.index];
    text.clear();
    append_patched_json(text, before_.stored[i].bytes(), after_.stored[i].bytes());
    after_.values[field.index] = Value(text);
  }
}

/// A minimal image of a new row has only the columns that the statement named.
void LoggedTable::fill_defaults() {
  for (const Field& field : fields_) {
    if (field.index == kLeftOut || !after_.values[field.index].is_absent()) continue;
    if (!field.has_default) {
      throw Unfollowable(
          fmt::format("a new row in the log lacks column {}, whose default is not known; keep "
                      "binlog_row_image at FULL",
                      field.decoder.logged().name));
    }
    after_.values[field.index] = field.default_value ? Value(*field.default_value) : Value::null();
  }
}

void LoggedTable::decode(const RowsEvent& rows, SchemaSlot slot, ChunkBuilder& out) {
  if (rows.columns != fields_.size()) throw MalformedBytes("rows do not match their table map");
  std::string tokens;
  if (!rows.header.checked_foreign_keys && rows.kind != RecordKind::insert)
    append_token(tokens, kNoCascadeToken);
  ByteReader bytes(rows.images);
  do {
    const size_t unread = bytes.rest().size();
    if (rows.kind != RecordKind::insert) read_image(bytes, rows.in_before, before_);
    const std::string_view json_marks = rows.has_json_changes ? read_json_marks(bytes) : "";
    if (rows.kind != RecordKind::remove) read_image(bytes, rows.in_after, after_);
    if (bytes.rest().size() == unread) {
      throw Unfollowable("rows in the log have no columns; keep binlog_row_image at FULL");
    }
    if (rows.kind == RecordKind::update) {
      for (size_t i = 0; i < fields_.size(); ++i) {
        if (fields_[i].in_old_row && after_.stored[i].is_absent())
          after_.stored[i] = before_.stored[i];
      }
    }
    const bool needs_before =
        rows.kind == RecordKind::remove ||
        (rows.kind == RecordKind::update && (has_whole_old_rows() || changes_key()));
    if (needs_before) convert_before();
    if (rows.kind != RecordKind::remove) convert_after(json_marks);
    if (rows.kind == RecordKind::insert) fill_defaults();
    out.change(rows.kind, slot, needs_before ? Row(before_.values) : Row(),
               rows.kind == RecordKind::remove ? Row() : Row(after_.values), tokens);
  } while (!bytes.empty());
}

}  // namespace strait::mysql
