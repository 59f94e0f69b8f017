#pragma once

#include <algorithm>
#include <vector>

#include "engine/target.h"

namespace strait {

/// The parts of `from`, such as indexes, that have no like in `others`.
template <typename Part, typename IsLike>
[[nodiscard]] std::vector<Part> parts_missing_from(const std::vector<Part>& others,
                                                   std::vector<Part> from, IsLike is_like) {
  std::erase_if(from, [&](const Part& part) {
    return std::ranges::any_of(others, [&](const Part& other) { return is_like(part, other); });
  });
  return from;
}

/// Whether some column has another name afterwards, so that the text of an index or an expression
/// differs though it is the same.
[[nodiscard]] inline bool renames_columns(const TableAlteration& alteration) {
  return std::ranges::any_of(alteration.kept,
                             [](const auto& column) { return column.earlier_name != column.name; });
}

/// The names that these columns have afterwards.
[[nodiscard]] std::vector<std::string> later_names(const TableAlteration& alteration,
                                                   std::vector<std::string> columns);

/// Whether an index of the earlier definition is one of the later, whatever their names.
[[nodiscard]] bool is_same_index(const TableAlteration& alteration, const IndexDefinition& before,
                                 const IndexDefinition& after);

/// Those of the earlier definition that the later one lacks.
[[nodiscard]] std::vector<ForeignKey> dropped_foreign_keys(const TableAlteration& alteration);

}  // namespace strait
