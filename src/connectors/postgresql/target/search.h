#pragma once

#include "connectors/postgresql/target/bound_table.h"
#include "engine/target.h"

namespace strait::postgresql {

/// See TableWriter::find.
void find_rows(Connection& connection, const BoundTable& table, const RowSearch& search,
               const std::function<void(Row)>& sink);

}  // namespace strait::postgresql
