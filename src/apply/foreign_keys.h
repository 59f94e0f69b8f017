#pragma once

#include <functional>

#include "apply/pipeline_rules.h"

namespace strait {

/// Finds the route that has every row of a source table, or gives null.
using FindParent = std::function<const TableState*(const TableName&)>;

/// For many searches. The arguments must outlive it.
[[nodiscard]] FindParent index_parents(const PipelineRules& rules, const TableStates& states);

/// Those of `keys` whose parent is found, with its name on the target.
[[nodiscard]] std::vector<ForeignKey> keys_on_target(std::vector<ForeignKey> keys,
                                                     const FindParent& find);

/// A copy is whole without its foreign keys, so one that the target refuses is only a warning.
void add_keys_or_warn(Target& target, const TablePlan& plan, std::span<const ForeignKey> keys);

}  // namespace strait
