#pragma once

#include "connectors/mysql/catalog.h"

namespace strait::mysql {

/// Whether `<` on the column agrees with its index, and its values can be written as bounds.
[[nodiscard]] bool can_cut_by(const DeclaredColumn& column);

/// Ascending canonical values of an indexed column that cut the table into up to `parts` ranges.
[[nodiscard]] std::vector<std::string> cut_points(Connection& connection, const TableName& table,
                                                  const DeclaredColumn& column, size_t parts);

/// The condition for one range. An open start includes NULL.
[[nodiscard]] std::string in_range(const DeclaredColumn& column,
                                   const std::optional<std::string>& from,
                                   const std::optional<std::string>& below);

}  // namespace strait::mysql
