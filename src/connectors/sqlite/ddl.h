#pragma once

#include "connectors/sqlite/database.h"
#include "engine/target.h"

namespace strait::sqlite {

[[nodiscard]] std::string column_list(std::vector<std::string> names);
[[nodiscard]] std::string column_declaration(const std::string& name, std::string_view type,
                                             bool nullable);

/// Creates the table with its primary key, which SQLite cannot add later, unless it exists.
void create_table(Database& database, const TablePlan& plan);

/// Builds the index, unless SQLite cannot or the table has one that does the same job.
void build_index(Database& database, const TableName& table, const IndexDefinition& index);

}  // namespace strait::sqlite
