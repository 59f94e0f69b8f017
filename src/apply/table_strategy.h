#pragma once

#include "engine/target_table.h"

namespace strait {

/// How far one table's changes may be rearranged without changing the result.
enum class TableStrategy {
  /// One net change for each key. Needs a unique index on the target whose equality is bytewise.
  merge,

  /// Source order within the table, with runs of inserts written together.
  table_order,

  /// Source order among all tables of this strategy, which enforced foreign keys tie together.
  shared_order,

  /// Source order among all tables, because a trigger may read any of them.
  total_order,
};

/// Decides from the target's catalog alone.
[[nodiscard]] TableStrategy choose_strategy(const TableBinding& binding);

}  // namespace strait
