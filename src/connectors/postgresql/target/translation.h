#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/target.h"

// Tables that come from other engines.

namespace strait::postgresql {

/// The type that holds the values of another engine's column.
[[nodiscard]] ColumnType translated_type(const ColumnType& source);

[[nodiscard]] bool is_foreign(const TablePlan& plan);

/// The plan as a PostgreSQL source would have given it: itself, unless it is foreign.
[[nodiscard]] TablePlan translated(TablePlan plan);

/// A foreign key of a foreign plan.
[[nodiscard]] ForeignKey translated(ForeignKey key);

/// What keeps a foreign plan from being created, and what its translation leaves out.
[[nodiscard]] std::vector<Finding> check_translation(const TablePlan& plan);

}  // namespace strait::postgresql
