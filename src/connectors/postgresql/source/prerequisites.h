#pragma once

#include <vector>

#include "connectors/postgresql/connection.h"
#include "model/table_definition.h"

namespace strait::postgresql {

/// The objects that the table's columns, defaults, checks and indexes use, each after those that it
/// uses itself. What comes with PostgreSQL is left out, except collations, which vary by host.
[[nodiscard]] std::vector<NativeObject> read_prerequisites(Connection& connection, Oid table);

}  // namespace strait::postgresql
