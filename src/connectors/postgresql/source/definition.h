#pragma once

#include "connectors/postgresql/connection.h"
#include "model/table_definition.h"

namespace strait::postgresql {

/// The table as the catalog has it now; a partitioned one as one plain table. Its native SQL leaves
/// objects of the default schema unqualified, so that they land in the target's default schema.
/// Call it outside a transaction.
[[nodiscard]] TableDefinition describe_table(Connection& connection, TableId table);

}  // namespace strait::postgresql
