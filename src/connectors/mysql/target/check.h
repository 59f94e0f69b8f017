#pragma once

#include "connectors/mysql/catalog.h"
#include "engine/target.h"

namespace strait::mysql {

[[nodiscard]] std::vector<Finding> check_target(Connection& connection,
                                                std::span<const TablePlan> plans);

[[nodiscard]] bool has_triggers(Connection& connection, const TableName& table);

/// Throws when the table cannot roll back, or has a trigger that would repeat the source's work.
void require_safe_to_write(Connection& connection, const TableName& table);

}  // namespace strait::mysql
