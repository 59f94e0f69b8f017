#pragma once

#include "load/load.h"
#include "load/table_load.h"

namespace strait {

/// Readies the table of a history or a journal, whose route was `earlier` and is to be `route`, for
/// the rows of the snapshot that `table` names. `cleared` has the tables that the load empties.
/// Returns the state that it has stored.
[[nodiscard]] TableState begin_layer_seed(const LoadContext& context, TableLoad& table,
                                          const TableState& earlier, TableState route,
                                          const std::set<TableName>& cleared);

}  // namespace strait
