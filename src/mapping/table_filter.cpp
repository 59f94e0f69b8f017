#include "mapping/table_filter.h"

#include <fnmatch.h>

#include <algorithm>

namespace strait {

bool matches_table(std::string_view glob, const TableName& table) {
  const std::string pattern(glob);
  const auto matches = [&](const std::string& name) {
    return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  };
  return matches(table.display()) || matches(table.name);
}

bool matches_any(const std::vector<std::string>& globs, const TableName& table) {
  return std::ranges::any_of(globs, [&](const auto& glob) { return matches_table(glob, table); });
}

bool TableFilter::selects(const TableName& table) const {
  return (include.empty() || matches_any(include, table)) && !matches_any(exclude, table);
}

}  // namespace strait
