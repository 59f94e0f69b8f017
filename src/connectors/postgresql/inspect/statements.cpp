#include "connectors/postgresql/inspect/statements.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/postgresql/inspect/values.h"
#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

using Terms = std::vector<std::string>;

/// The columns that a fix writes, and their values, in SQL.
struct Writes {
  Terms names;
  Terms values;
  bool changes_identity = false;
};

Writes writes_of(const KnownTable& table, const Selection& rows, const RowFix& fix) {
  Writes writes;
  for (size_t i = 0; i < fix.after.size(); ++i) {
    const Value& value = fix.after[i];
    if (value.is_absent()) continue;
    const Attribute& column = table.column(rows.columns[i].name).attribute;
    if (column.always_identity && !fix.before.empty()) {
      if (fix.before[i] == value) continue;
      writes.changes_identity = true;
    }
    writes.names.push_back(quote(column.name));
    writes.values.push_back(value.is_null() ? "NULL" : untyped_literal(column.type, value.bytes()));
  }
  return writes;
}

std::string finds_one_row(const KnownTable& table, const Selection& rows, Row before) {
  Terms terms;
  Terms with_values;
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i].is_absent()) continue;
    const StoredColumn& column = table.column(rows.columns[i].name);
    const DeclaredType& type = column.attribute.type;
    const std::string stored = quote(column.attribute.name);
    if (before[i].is_null()) {
      terms.push_back(type.described.logical == LogicalType::other ? is_null(stored)
                                                                   : stored + " IS NULL");
      continue;
    }
    const std::string value = untyped_literal(type, before[i].bytes());
    terms.push_back(
        is_identical(column, stored, is_plain(type) ? value : value + "::" + type.base_name));
    with_values.push_back(column.attribute.name);
  }
  std::string matches = terms.empty() ? "true" : fmt::format("{}", fmt::join(terms, " AND "));
  const auto has_value = [&](const std::string& name) {
    return std::ranges::count(with_values, name) > 0;
  };
  for (const Terms& unique : table.unique_sets) {
    if (std::ranges::all_of(unique, has_value)) return matches;
  }
  return fmt::format("(tableoid, ctid) = (SELECT tableoid, ctid FROM {} WHERE {} LIMIT 1)",
                     table.relation.own_rows(), matches);
}

std::string insert_into(const KnownTable& table, const Terms& names) {
  const bool overrides = std::ranges::any_of(
      table.columns, [](const StoredColumn& column) { return column.attribute.always_identity; });
  return fmt::format("INSERT INTO {} ({}){}", quote(table.relation.name), fmt::join(names, ", "),
                     overrides ? " OVERRIDING SYSTEM VALUE" : "");
}

/// No UPDATE can set a column that is GENERATED ALWAYS AS IDENTITY.
std::string reinsert(const KnownTable& table, Writes writes, const std::string& condition) {
  for (const StoredColumn& column : table.columns) {
    const std::string name = quote(column.attribute.name);
    if (column.attribute.generated || std::ranges::count(writes.names, name) > 0) continue;
    writes.names.push_back(name);
    writes.values.push_back(name);
  }
  return fmt::format(
      "WITH removed AS (DELETE FROM {} WHERE {} RETURNING *) {} SELECT {} FROM removed;",
      table.relation.own_rows(), condition, insert_into(table, writes.names),
      fmt::join(writes.values, ", "));
}

}  // namespace

std::string render_fix(const KnownTable& table, const Selection& rows, const RowFix& fix) {
  const Writes writes = writes_of(table, rows, fix);
  if (fix.before.empty()) {
    if (writes.names.empty()) {
      return fmt::format("INSERT INTO {} DEFAULT VALUES;", quote(table.relation.name));
    }
    return fmt::format("{} VALUES ({});", insert_into(table, writes.names),
                       fmt::join(writes.values, ", "));
  }
  const std::string target = table.relation.own_rows();
  const std::string condition = finds_one_row(table, rows, fix.before);
  if (fix.after.empty()) return fmt::format("DELETE FROM {} WHERE {};", target, condition);
  if (writes.changes_identity) return reinsert(table, writes, condition);
  if (writes.names.empty()) return fmt::format("SELECT FROM {} WHERE {};", target, condition);
  Terms assignments;
  for (size_t i = 0; i < writes.names.size(); ++i) {
    assignments.push_back(writes.names[i] + " = " + writes.values[i]);
  }
  return fmt::format("UPDATE {} SET {} WHERE {};", target, fmt::join(assignments, ", "), condition);
}

}  // namespace strait::postgresql
