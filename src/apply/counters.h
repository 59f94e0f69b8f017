#pragma once

#include "apply/table_state.h"
#include "mapping/routes.h"

namespace strait {

/// A counter of the source in the target's names: once for each table that its own table goes to,
/// or, for a sequence of no table, for each place that a MAP takes its name to. One that a
/// replicated table's default uses is never left out. Without `states`, tables go by the MAP too.
[[nodiscard]] std::vector<Counter> counters_on_target(const Counter& counter, const RuleSet& rules,
                                                      const TableStates* states,
                                                      const TargetNames& names);

}  // namespace strait
