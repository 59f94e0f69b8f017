#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/schema.h"

namespace strait {

/// Whether `glob` matches `schema.table` or the bare table name. `*`, `?` and `[...]` are wild.
[[nodiscard]] bool matches_table(std::string_view glob, const TableName& table);

[[nodiscard]] bool matches_any(const std::vector<std::string>& globs, const TableName& table);

/// The user's choice of source tables.
struct TableFilter {
  std::vector<std::string> include;  ///< Empty means every table.
  std::vector<std::string> exclude;

  [[nodiscard]] bool selects(const TableName& table) const;
};

}  // namespace strait
