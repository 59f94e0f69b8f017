#pragma once

#include "connectors/sqlite/database.h"
#include "engine/target.h"

// Call these inside a transaction.

namespace strait::sqlite {

void alter_table(Database& database, const TableAlteration& alteration);
void rename_table(Database& database, const TableName& from, const TableName& to);

/// As Target::advance_counter. Only AUTOINCREMENT has a counter; other rowids follow the largest.
bool advance_counter(Database& database, const Counter& counter);

}  // namespace strait::sqlite
