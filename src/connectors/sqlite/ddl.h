#pragma once

#include "connectors/sqlite/database.h"
#include "engine/target.h"

namespace strait::sqlite {

/// Creates the table with its primary key, which SQLite cannot add later, unless it exists.
void create_table(Database& database, const TablePlan& plan);

/// Builds the index, unless SQLite cannot or the table has one that does the same job.
void build_index(Database& database, const TableName& table, const IndexDefinition& index);

}  // namespace strait::sqlite
