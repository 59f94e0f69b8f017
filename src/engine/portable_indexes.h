#pragma once

#include <vector>

#include "model/table_definition.h"

namespace strait {

/// The indexes that any engine can build, and one for the table's key if none of those enforces it,
/// as when the source indexes only a column's first bytes.
[[nodiscard]] std::vector<IndexDefinition> portable_indexes(const TableDefinition& definition);

}  // namespace strait
