#pragma once

#include <vector>

#include "apply/table_state.h"
#include "mapping/row_guard.h"

// Which cascades a pipeline has to derive, and whether it can.

namespace strait {

/// For TableState::cascades: the foreign keys whose actions the source's log omits, without what
/// does not bear on the rows.
[[nodiscard]] std::vector<ForeignKey> cascades_of(const TableDefinition& definition);

/// Null when that table is not replicated.
[[nodiscard]] const TableState* find_state(const TableStates& states, const TableName& source_name);

/// The tables that have their rows, but that cascades reach from one that is yet to be copied.
/// They must be copied with it, as its rows of an earlier moment are needed to derive their
/// changes.
[[nodiscard]] std::vector<TableId> reached_from_pending_tables(const TableStates& states);

/// For a binding of `table`, which is one of `states`.
[[nodiscard]] GuardRules guard_rules(const TableStates& states, const TableState& table,
                                     const UnfitPolicy& policy, bool key_is_enforced);

/// What stands in the way of deriving the cascades into the planned table, whose route is one of
/// `states`.
[[nodiscard]] std::vector<Finding> check_cascades(Target& target, const TablePlan& plan,
                                                  const TableState& state,
                                                  const TableStates& states,
                                                  const UnfitPolicy& policy);

}  // namespace strait
