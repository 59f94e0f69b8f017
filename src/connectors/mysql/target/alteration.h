#pragma once

#include "connectors/mysql/connection.h"
#include "engine/target.h"

namespace strait::mysql {

/// All that concerns the columns' names is one statement, so it is done whole or not at all.
void alter_table(Connection& connection, const TableAlteration& alteration);

void drop_table(Connection& connection, const TableName& name);

/// As Target::advance_counter. The rows that arrive move a counter, so only the final value is set.
bool set_counter(Connection& connection, const Counter& counter);

/// As Target::claim_definitions. The server goes on with the ALTER of a process that was killed,
/// whose session keeps this lock until then.
void await_earlier_ddl(Connection& connection, const std::string& pipeline);

}  // namespace strait::mysql
