#include "mapping/captured_change.h"

#include <fmt/core.h>

#include <algorithm>

#include "mapping/chunk_mapper.h"

namespace strait {
namespace {

void rename_columns(TableSchema& schema, const std::map<std::string, std::string>& names) {
  for (Column& column : schema.columns) {
    if (const auto other = names.find(column.name); other != names.end())
      column.name = other->second;
  }
}

TableSchema through(const TableSchema& table, const TableRule& rule, const RuleSet& rules,
                    const TableName& name) {
  return *captured_schema(RowMapper(std::make_shared<TableSchema>(table), rule, nullptr, rules),
                          name);
}

/// The statement may have been edited to have the columns' new names.
TableSchema earlier_through(const SchemaChange& change, const TableRule& rule, const RuleSet& rules,
                            const TableName& name) try {
  return through(change.before->schema, rule, rules, name);
} catch (const Error&) {
  std::map<std::string, std::string> later_names;
  for (const auto& [later, earlier] : change.renamed) later_names[earlier] = later;
  TableSchema table = change.before->schema;
  rename_columns(table, later_names);
  table = through(table, rule, rules, name);
  rename_columns(table, change.renamed);
  return table;
}

}  // namespace

SchemaChange captured_change(SchemaChange change, const Route& route, const RuleSet& rules) {
  const TableRule& rule = *route.rule;
  for (std::optional<TableDefinition>* side : {&change.before, &change.after}) {
    if (!*side) continue;
    const std::vector<Route> now = find_captures(rules, (*side)->schema.name, {}, rule.trail);
    const auto same = std::ranges::find(now, &rule, &Route::rule);
    const TableName& name = same == now.end() ? route.target : same->target;
    TableSchema captured = side == &change.before ? earlier_through(change, rule, rules, name)
                                                  : through((*side)->schema, rule, rules, name);
    *side = with_schema(std::move(**side), std::move(captured));
  }
  std::erase_if(change.renamed, [&](const auto& names) {
    return change.after->schema.find_column(names.first) == nullptr;
  });
  std::erase_if(change.fills, [&](const auto& fill) {
    return !change.after || change.after->schema.find_column(fill.first) == nullptr;
  });
  return change;
}

void require_statement_for_new_name(const SchemaChange& change, const Route& route,
                                    const RuleSet& rules) {
  const TableRule& rule = *route.rule;
  const TableName& name = change.after->schema.name;
  if (!rule.has_column_map && rule.listed_columns.empty() && rule.filters.empty()) return;
  const std::vector<Route> later = find_captures(rules, name, {}, rule.trail);
  const auto is_its_own = [&](const Route& other) {
    return other.rule == &rule || !other.rule->source.has_wildcard();
  };
  if (later.empty() || std::ranges::any_of(later, is_its_own)) return;
  throw Error(fmt::format("cannot capture {} under its new name {}",
                          change.before->schema.name.display(), name.display()),
              fmt::format("the statement at {} would no longer filter or map it", rule.place.text),
              "add a TABLE statement for the new name, and start again");
}

}  // namespace strait
