#pragma once

#include "connectors/mysql/catalog.h"
#include "model/table_definition.h"

namespace strait::mysql {

/// Describes the native alteration that gives a table its default collation.
inline constexpr const char* kTableCollation = "the collation";

/// The columns that the server finds a row by, which every image has; none for a keyless table.
[[nodiscard]] std::vector<std::string> key_of(std::span<const DeclaredColumn> columns,
                                              std::span<const DeclaredIndex> indexes);

/// The table as its changes show it. It is keyless unless it has all of `key`.
[[nodiscard]] TableSchema schema_of(const TableName& table, std::span<const DeclaredColumn> columns,
                                    std::span<const std::string> key);

[[nodiscard]] TableDefinition describe_table(Connection& connection, const TableName& table);

}  // namespace strait::mysql
