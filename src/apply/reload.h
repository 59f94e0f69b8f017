#pragma once

#include <vector>

#include "apply/table_state.h"

// Which routes must be loaded together.

namespace strait {

/// The state of a route that is to be loaded afresh while the pipeline runs.
[[nodiscard]] TableState awaiting_load(TableState state);

/// The routes that have their rows, but that a chain of foreign keys, which the target checks on
/// our writes, links to one that is to be copied. Rows from two moments could break such a key.
[[nodiscard]] std::vector<TableId> linked_to_pending_tables(Target& target,
                                                            const TableStates& states);

/// The routes that must be copied with the pending ones: clearing a table takes the rows of every
/// route into it, and cascades are derived from a parent's rows of an earlier moment.
[[nodiscard]] std::vector<TableId> dragged_along(TableStates states);

/// Those routes, and all that must go with them, as awaiting a load.
[[nodiscard]] TableStates reload_together(Target& target, TableStates states,
                                          std::vector<TableId> keys);

}  // namespace strait
