#pragma once

#include "apply/pipeline_rules.h"

namespace strait {

/// Takes the route's table, which has no rows, from the definition that its state records to `now`.
/// It may be called again after a crash.
void reshape_empty_table(Target& target, const PipelineRules& rules, const TableState& route,
                         const TableDefinition& now);

}  // namespace strait
