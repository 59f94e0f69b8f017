#pragma once

#include "connectors/postgresql/columns.h"
#include "engine/target_table.h"

namespace strait::postgresql {

/// `holds` counts on the type's limits to keep out what the server would round or cut.
[[nodiscard]] Fit fit(const ColumnType& source, const DeclaredType& target);

}  // namespace strait::postgresql
