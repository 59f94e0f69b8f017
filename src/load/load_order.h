#pragma once

#include <vector>

#include "apply/table_state.h"
#include "load/table_load.h"

namespace strait {

/// Puts bound tables in the order to copy them: the largest first, but each after its parents under
/// foreign keys that the target enforces on us. Returns whether there is such a key between two of
/// them. Throws when those keys form a cycle.
bool order_for_copying(Target& target, std::vector<TableLoad*>& tables);

/// The tables that have their rows, but that a chain of such keys links to one that is to be
/// copied.
[[nodiscard]] std::vector<TableId> linked_to_pending_tables(Target& target,
                                                            const TableStates& states);

}  // namespace strait
