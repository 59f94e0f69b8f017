#pragma once

#include "connectors/postgresql/connection.h"
#include "engine/target.h"

namespace strait::postgresql {

void alter_table(Connection& connection, TableAlteration alteration);
void rename_table(Connection& connection, const TableName& from, const TableName& to);
void drop_table(Connection& connection, const TableName& name);

}  // namespace strait::postgresql
