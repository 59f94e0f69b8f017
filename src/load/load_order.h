#pragma once

#include <vector>

#include "apply/table_state.h"
#include "load/table_load.h"

namespace strait {

/// Puts bound tables in the order to copy them: the largest first, but each after its parents under
/// foreign keys that the target enforces on us. Returns whether there is such a key between two of
/// them. Throws when those keys form a cycle.
bool order_for_copying(Target& target, std::vector<TableLoad*>& tables);

}  // namespace strait
