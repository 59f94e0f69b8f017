#include "verify/rules.h"

#include <fmt/core.h>

namespace strait {

bool Rules::matches(const std::string& glob, const TableName& table) {
  if (!matches_table(glob, table)) return false;
  used_.insert(&glob);
  return true;
}

bool Rules::matches(const std::string& glob, const TableName& table, const std::string& column) {
  return matches(glob, {table.display(), column}) || matches(glob, {table.name, column});
}

std::optional<std::string> Rules::find(const std::vector<Rule>& rules, const TableName& table) {
  std::optional<std::string> value;
  for (const Rule& rule : rules) {
    if (matches(rule.subject, table)) value = rule.value;
  }
  return value;
}

std::optional<std::string> Rules::find(const std::vector<Rule>& rules, const TableName& table,
                                       const std::string& column) {
  std::optional<std::string> value;
  for (const Rule& rule : rules) {
    if (matches(rule.subject, table, column)) value = rule.value;
  }
  return value;
}

bool Rules::excludes(const TableName& table, const std::string& column) {
  bool excluded = false;
  for (const std::string& glob : options_.excluded_columns)
    excluded |= matches(glob, table, column);
  return excluded;
}

bool Rules::selects(const ListedTable& table) {
  bool included = false;
  bool excluded = false;
  for (const std::string& glob : options_.filter.include) included |= matches(glob, table.name);
  for (const std::string& glob : options_.filter.exclude) excluded |= matches(glob, table.name);
  if (options_.filter.include.empty()) {
    included = !table.derived || find(options_.table_names, table.name);
  }
  return included && !excluded;
}

void Rules::require_all_used(bool columns_too) const {
  const auto require = [&](const char* option, const std::string& glob, const char* subject) {
    if (used_.contains(&glob)) return;
    throw Error("cannot compare", fmt::format("{} {} matches no {}", option, glob, subject),
                "check its spelling and letter case; write a table as table or schema.table, and "
                "a column as column or table.column");
  };
  const auto require_rules = [&](const char* option, const std::vector<Rule>& rules,
                                 const char* subject) {
    for (const Rule& rule : rules) require(option, rule.subject, subject);
  };
  for (const std::string& glob : options_.filter.include) require("--tables", glob, "table");
  for (const std::string& glob : options_.filter.exclude) require("--exclude", glob, "table");
  require_rules("--map", options_.table_names, "table that is compared");
  if (!columns_too) return;
  require_rules("--key", options_.keys, "table that is compared");
  require_rules("the predicate for", options_.source_predicates, "table that is compared");
  require_rules("the predicate for", options_.target_predicates, "table that is compared");
  require_rules("--map-column", options_.column_names, "column that is compared");
  require_rules("--format", options_.tolerances, "column that is compared");
  for (const std::string& glob : options_.excluded_columns) {
    require("--exclude-columns", glob, "column");
  }
}

}  // namespace strait
