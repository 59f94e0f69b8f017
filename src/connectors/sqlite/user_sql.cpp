#include "connectors/sqlite/user_sql.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "base/error.h"
#include "connectors/sqlite/stored_value.h"
#include "connectors/sqlite/types.h"

namespace strait::sqlite {
namespace {

SqlField field_of(const Statement& row, int column) {
  SqlField field{sqlite3_column_name(row.handle(), column)};
  const StoredValue value = column_value(row, column);
  switch (value.type) {
    case StoredValue::Type::null: return field;
    case StoredValue::Type::real:
      return {field.name, LogicalType::float64, fmt::format("{}", value.real)};
    case StoredValue::Type::integer: field.type = LogicalType::integer; break;
    case StoredValue::Type::blob: field.type = LogicalType::binary; break;
    case StoredValue::Type::text: break;
  }
  field.bytes = row.text(column);
  return field;
}

}  // namespace

std::vector<SqlField> run_user_sql(Database& database, const UserSql& sql,
                                   std::span<const SqlArgument> arguments) {
  if (sql.pieces.empty()) {
    throw Error("cannot run SQLEXEC", "SQLite has no stored procedures", "use QUERY, not SPNAME");
  }
  Statement statement(database, sql.joined([](size_t) { return "?"; }), "run SQLEXEC");
  int parameter = 0;
  for (const auto& [value, type] : arguments) {
    ++parameter;
    if (!value.has_bytes()) continue;
    // A number that no float holds exactly goes as text.
    const Affinity affinity = type == LogicalType::decimal ? Affinity::numeric : Affinity::text;
    if (bind_value(statement, parameter, value.bytes(), type, affinity) != nullptr) {
      statement.bind_text(parameter, value.bytes());
    }
  }
  if (!statement.next()) return {};
  std::vector<SqlField> fields(sqlite3_column_count(statement.handle()));
  for (int i = 0; i < std::ssize(fields); ++i) fields[i] = field_of(statement, i);
  statement.run();
  return fields;
}

}  // namespace strait::sqlite
