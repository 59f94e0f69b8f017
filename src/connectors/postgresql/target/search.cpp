#include "connectors/postgresql/target/search.h"

#include <fmt/format.h>

#include "connectors/postgresql/canonical.h"
#include "connectors/postgresql/inspect/values.h"

namespace strait::postgresql {
namespace {

using Terms = std::vector<std::string>;

std::string condition(const BoundTable& table, const RowSearch& search) {
  Terms alternatives;
  for (auto rest = search.values; !rest.empty(); rest = rest.subspan(search.by.size())) {
    Terms terms;
    for (size_t i = 0; i < search.by.size(); ++i) {
      const BoundColumn& column = table.columns[search.by[i]];
      const DeclaredType& type = column.attribute.type;
      terms.push_back(is_equal(column, column.quoted_name,
                               untyped_literal(type, rest[i].bytes()) + "::" + type.base_name));
    }
    alternatives.push_back(fmt::format("{}", fmt::join(terms, " AND ")));
  }
  return fmt::format("{}", fmt::join(alternatives, " OR "));
}

}  // namespace

void find_rows(Connection& connection, const BoundTable& table, const RowSearch& search,
               const std::function<void(Row)>& sink) {
  const Result found = connection.query(
      table.action, fmt::format("SELECT {} FROM {} WHERE {} LIMIT {}", table.names(search.wanted),
                                table.relation.own_rows(), condition(table, search), search.limit));
  pass_rows(found, table, search.wanted, sink);
}

void pass_rows(const Result& found, const BoundTable& table, std::span<const ColumnIndex> wanted,
               const std::function<void(Row)>& sink) {
  std::vector<Value> row(wanted.size());
  std::vector<std::string> scratch(row.size());
  for (int at = 0; at < found.size(); ++at) {
    for (int i = 0; i < std::ssize(row); ++i) {
      const ColumnType& type = table.columns[wanted[i]].attribute.type.described;
      row[i] =
          PQgetisnull(found.get(), at, i) != 0
              ? Value::null()
              : Value(convert(conversion_for(type), PQgetvalue(found.get(), at, i), scratch[i]));
    }
    sink(row);
  }
}

}  // namespace strait::postgresql
