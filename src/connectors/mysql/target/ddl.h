#pragma once

#include "connectors/mysql/connection.h"
#include "engine/target.h"

/// As the methods of Target that have these names.
namespace strait::mysql {

void create_table(Connection& connection, const TablePlan& plan);
void build_indexes(Connection& connection, const TablePlan& plan);
void add_foreign_keys(Connection& connection, const TablePlan& plan,
                      std::span<const ForeignKey> keys);

}  // namespace strait::mysql
