#pragma once

#include "load/load.h"
#include "load/table_load.h"

namespace strait {

/// Whether the route's rows go into its table exactly as they are read.
[[nodiscard]] bool passes_untouched(const PipelineRules& rules, const TableState& route,
                                    const RowMapper& mapper);

/// Whether copying the route may write to the discard file, which takes one copy at a time.
[[nodiscard]] bool may_discard(const PipelineRules& rules, const TableState& route);

/// Copies parts of a table in one target transaction, each row as an insert that passes its TABLE
/// and MAP statements as a captured one would. Calls `count` with each run of rows read.
void copy_through_rules(const LoadContext& context, TableLoad& table,
                        std::span<const TablePart> parts, Scanner& scanner, Target& target,
                        const std::function<void(size_t)>& count);

}  // namespace strait
