#pragma once

#include <span>
#include <vector>

#include "connectors/postgresql/connection.h"
#include "engine/target.h"

namespace strait::postgresql {

/// Whether this role may set session_replication_role. Call it outside a transaction.
[[nodiscard]] bool may_take_replica_role(Connection& connection);

/// The statement that lets `role`, which is quoted, take it.
[[nodiscard]] std::string grant_of_replica_role(const Connection& connection,
                                                const std::string& role);

[[nodiscard]] std::vector<Finding> check_target(Connection& connection,
                                                std::span<const TablePlan> plans,
                                                bool replica_role);

}  // namespace strait::postgresql
