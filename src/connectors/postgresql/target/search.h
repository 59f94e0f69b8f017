#pragma once

#include "connectors/postgresql/target/bound_table.h"
#include "engine/target.h"

namespace strait::postgresql {

/// See TableWriter::find.
void find_rows(Connection& connection, const BoundTable& table, const RowSearch& search,
               const std::function<void(Row)>& sink);

/// Passes each row of a result with these columns, in canonical values.
void pass_rows(const Result& found, const BoundTable& table, std::span<const ColumnIndex> wanted,
               const std::function<void(Row)>& sink);

}  // namespace strait::postgresql
