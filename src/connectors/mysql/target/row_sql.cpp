#include "connectors/mysql/target/row_sql.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"
#include "connectors/mysql/canonical.h"
#include "connectors/mysql/sql.h"
#include "connectors/mysql/target/check.h"

namespace strait::mysql {

RowSql::RowSql(Connection& connection, TableBinding binding)
    : binding_(std::move(binding)), table_(quote_table(binding_.target.name)) {
  require_safe_to_write(connection, binding_.target.name);
  const std::vector<DeclaredColumn> declared = read_columns(connection, binding_.target.name);
  for (size_t i = 0; i < binding_.target_index.size(); ++i) {
    const DeclaredColumn* column = find_column(declared, binding_.target_column(i).name);
    if (column == nullptr) {
      throw Error("cannot write to " + binding_.target.name.display(),
                  "its columns have just changed", "run the same command again", Retry::automatic);
    }
    columns_.push_back(*column);
    names_.push_back(quote_identifier(column->name));
    all_.push_back(static_cast<ColumnIndex>(i));
  }
  const std::vector<DeclaredIndex> indexes = read_indexes(connection, binding_.target.name);
  computes_values_ = mysql::computes_values(declared, indexes);
  // Older MySQL cannot name the new row without a warning.
  can_upsert_ = std::ranges::count(indexes, true, &DeclaredIndex::unique) == 1 &&
                indexes.front().columns.size() == binding_.match.size() &&
                indexes.front().whole_columns && !binding_.target.fires_triggers &&
                connection.server_version() >= 80019;
}

std::string RowSql::insert_head(std::span<const ColumnIndex> columns) const {
  std::string list;
  for (const ColumnIndex index : columns) list += (list.empty() ? "" : ",") + names_[index];
  return fmt::format("INSERT INTO {} ({}) VALUES ", table_, list);
}

template <typename Append>
void RowSql::guarded(ColumnIndex index, const Append& append) const try {
  append();
} catch (const MalformedBytes& error) {
  throw value_does_not_fit(binding_, index, error.what());
}

void RowSql::append_value(std::string& sql, ColumnIndex index, Value value) const {
  const DeclaredColumn& column = columns_[index];
  // The server would put a new number, or the present time, in its place.
  if (value.is_null() && (!column.nullable || column.auto_increment)) {
    throw value_does_not_fit(binding_, index, "it is NULL, which the column does not allow");
  }
  guarded(index, [&] { append_literal(sql, column.type, value); });
}

void RowSql::append_tuple(std::string& sql, std::span<const ColumnIndex> columns,
                          const Value* row) const {
  sql += '(';
  for (const ColumnIndex index : columns) {
    append_value(sql, index, row[index]);
    sql += ',';
  }
  sql.back() = ')';
}

void RowSql::append_equality(std::string& sql, std::span<const ColumnIndex> columns,
                             const Value* row) const {
  for (const ColumnIndex& index : columns) {
    if (&index != columns.data()) sql += " AND ";
    sql += names_[index];
    sql += row[index].is_null() ? "<=>" : "=";
    guarded(index, [&] { append_literal(sql, columns_[index].type, row[index]); });
  }
}

void RowSql::append_match(std::string& sql, const Value* row) const {
  sql += " WHERE ";
  if (binding_.match_is_unique) return append_equality(sql, binding_.match, row);
  for (const ColumnIndex& index : binding_.match) {
    if (&index != binding_.match.data()) sql += " AND ";
    guarded(index, [&] { append_exact_match(sql, columns_[index], row[index]); });
  }
  sql += " LIMIT 1";
}

void RowSql::append_holds(std::string& sql, std::span<const ColumnIndex> written) const {
  for (const ColumnIndex index : all_) {
    if (columns_[index].updates_itself && std::ranges::count(written, index) == 0) {
      sql += fmt::format(", {0} = {0}", names_[index]);
    }
  }
}

}  // namespace strait::mysql
