#pragma once

#include <span>

#include "connectors/postgresql/connection.h"
#include "model/schema.h"

namespace strait::postgresql {

/// Empties these tables together and no others, within the open transaction.
void empty_tables(Connection& connection, std::span<const TableName> names, bool replica_role);

}  // namespace strait::postgresql
