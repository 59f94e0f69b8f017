#pragma once

#include <memory>

#include "connectors/mysql/columns.h"
#include "engine/source.h"

namespace strait::mysql {

/// The tables of the connection's database. The connection must outlive it.
[[nodiscard]] std::unique_ptr<Catalog> open_catalog(Connection& connection);

/// The table as its changes show it: what Catalog::describe gives as `schema`.
[[nodiscard]] TableSchema schema_of(const TableName& table, std::span<const DeclaredColumn> columns,
                                    std::span<const DeclaredIndex> indexes);

}  // namespace strait::mysql
