#pragma once

#include "connectors/postgresql/source/tables.h"
#include "model/table_definition.h"

namespace strait::postgresql {

/// Throws a transient Error when the table has just been dropped or altered.
[[nodiscard]] TableDefinition describe_table(Connection& connection, TableId table);

/// Without its prerequisites and its size.
[[nodiscard]] TableDefinition definition_in(const Shape& shape, const SourceTable& table);

/// Those that definition_in asks.
[[nodiscard]] std::vector<ShapeQuery> definition_queries();

}  // namespace strait::postgresql
