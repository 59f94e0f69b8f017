#pragma once

#include <span>
#include <vector>

#include "connectors/postgresql/connection.h"
#include "engine/target.h"

// Each of these skips what an earlier attempt finished.

namespace strait::postgresql {

/// Creates the table with the types and sequences it needs, its defaults and its checks. A table
/// that exists is made ready to be loaded again.
void create_table(Connection& connection, const TablePlan& plan);

void build_indexes(Connection& connection, const TablePlan& plan);

/// Without `replica_role` the keys are enforced on our own writes, so they are made deferrable and
/// lose their actions, whose effects the stream already carries.
void add_foreign_keys(Connection& connection, const TablePlan& plan,
                      std::span<const ForeignKey> keys, bool replica_role);

/// What stands in the way of create_table for a missing table. Changes nothing.
[[nodiscard]] std::vector<Finding> check_creation(Connection& connection, const TablePlan& plan);

/// Adds them as the source has them, in place of any of the same names.
void replace_foreign_keys(Connection& connection, const TablePlan& plan,
                          std::span<const ForeignKey> keys);

}  // namespace strait::postgresql
