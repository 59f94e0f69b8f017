#pragma once

#include "engine/registry.h"
#include "mapping/table_rule.h"

namespace strait {

/// Cascades that one of the two databases would not log.
[[nodiscard]] std::optional<Finding> check_node_cascades(const TableDefinition& table,
                                                         const TargetTraits& target);

/// What stands in the way of a way back for the tables that it `selects`, and what is likely to
/// make conflicts. Changes nothing.
[[nodiscard]] std::vector<Finding> check_both_ways(
    const Registry& registry, const DatabaseUrl& source, const DatabaseUrl& target,
    const std::function<bool(const TableName&)>& selects, const std::stop_token& stop);

}  // namespace strait
