#pragma once

#include "apply/pipeline_rules.h"
#include "apply/state_book.h"
#include "model/schema_change.h"

// A renamed table keeps the statements that named it until another table takes that name. If they
// masked or filtered it, it is then remembered, so that no wildcard picks it up as it is.

namespace strait {

/// Ends the route, whose statements and target another table has taken.
void displace(StateBook& book, const PipelineRules& rules, TableId key);

[[nodiscard]] bool is_displaced(const TableStates& left, TableId table);

/// Keeps that memory in step with a rename or a drop.
void track_displaced(StateBook& book, const SchemaChange& change);

}  // namespace strait
