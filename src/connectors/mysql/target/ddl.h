#pragma once

#include "connectors/mysql/catalog.h"
#include "connectors/mysql/target/layout.h"

namespace strait::mysql {

void create_table(Connection& connection, const TablePlan& plan);

void build_indexes(Connection& connection, const TablePlan& plan);
void build_indexes(Connection& connection, const TableName& table,
                   std::span<const Layout::Index> wanted);

void add_foreign_keys(Connection& connection, const TablePlan& plan,
                      std::span<const ForeignKey> keys);

/// The name that a source's key has among those of the target's table.
[[nodiscard]] std::optional<std::string> find_foreign_key(
    std::span<const DeclaredForeignKey> present, const TablePlan& plan, const ForeignKey& key);

}  // namespace strait::mysql
