#include "apply/own_table.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <numeric>

#include "mapping/binding.h"
#include "mapping/expression/decimal.h"
#include "mapping/expression/moment.h"

namespace strait {
namespace {

TableSchema own_schema(const TableName& name, std::vector<Column> columns, size_t key_size) {
  TableSchema schema{0, name, std::move(columns), std::vector<ColumnIndex>(key_size)};
  std::iota(schema.key.begin(), schema.key.end(), 0);
  for (const ColumnIndex i : schema.key) schema.columns[i].nullable = false;
  return schema;
}

}  // namespace

TableName own_table_name(const TargetTraits& traits, const std::string& name) {
  const TableName& place = traits.spelling.own_tables;
  return {place.schema, place.name + name};
}

void create_own_table(Target& target, const TableName& name, std::vector<Column> columns,
                      size_t key_size) {
  const std::optional<TargetTable> present = target.describe(name);
  if (present && !present->unique_keys.empty()) return;
  TablePlan plan{{.schema = own_schema(name, std::move(columns), key_size), .dialect = kOwnDialect},
                 name};
  IndexDefinition& key = plan.definition.indexes.emplace_back(
      IndexDefinition{"pkey", IndexDefinition::Kind::primary_key});
  for (size_t i = 0; i < key_size; ++i)
    key.columns.push_back(plan.definition.schema.columns[i].name);
  try {
    target.create_table(plan);
    target.build_indexes(plan);
  } catch (const Error& error) {
    if (error.is_transient() || !target.describe(name) || present) throw;
    throw Error(error.failure(), error.cause(), "let the other group that creates it finish",
                Retry::automatic);
  }
}

OwnTable::OwnTable(Target& target, const TableName& name, std::vector<Column> columns,
                   size_t key_size)
    : quoted_name_(target.traits().spelling.quoted(name)),
      all_columns_(columns.size()),
      key_size_(key_size) {
  std::iota(all_columns_.begin(), all_columns_.end(), 0);
  create_own_table(target, name, columns, key_size);
  writer_ = target.table_writer(bind_table(
      target, std::make_shared<TableSchema>(own_schema(name, std::move(columns), key_size)),
      target.describe(name).value()));
}

void OwnTable::write(RowSet::Kind kind, std::span<const Value> rows) {
  if (rows.empty()) return;
  std::vector<RowChange> changes;
  for (size_t at = 0; at < rows.size(); at += all_columns_.size())
    changes.push_back({&rows[at], &rows[at]});
  const size_t first = kind == RowSet::Kind::insert   ? 0
                       : kind == RowSet::Kind::update ? key_size_
                                                      : all_columns_.size();
  writer_->write({kind, std::span(all_columns_).subspan(first), changes});
}

void OwnTable::find(ColumnIndex by, Value value, size_t limit,
                    const std::function<void(Row)>& sink) {
  writer_->find({{&by, 1}, {&value, 1}, all_columns_, limit}, sink);
}

std::vector<SqlField> run_sql(SqlSession& session, std::string_view sql,
                              std::initializer_list<std::string> parts,
                              std::initializer_list<std::string_view> arguments) try {
  std::vector<std::pair<std::string, std::string>> names;
  for (const std::string& part : parts)
    names.emplace_back('@' + std::to_string(names.size() + 1), part);
  UserSql statement{absl::StrSplit(std::string(sql), '?')};
  for (std::string& piece : statement.pieces) piece = absl::StrReplaceAll(piece, names);
  std::vector<SqlArgument> values;
  for (const std::string_view argument : arguments) values.push_back({Value(argument)});
  return session.run(statement, values);
} catch (const Error& error) {
  throw Error("cannot use a table or view that Strait keeps", error.cause(), error.remedy(),
              error.is_transient() ? Retry::automatic : Retry::after_operator_action,
              error.error_code());
}

int64_t number_in(const std::vector<SqlField>& row, size_t field) {
  return row.empty() ? 0 : whole_number(row.at(field).bytes.value_or("0")).value_or(0);
}

std::string timestamp_text(UnixMicros time) {
  std::string text = format_moment(time);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace strait
