#pragma once

#include <functional>
#include <vector>

#include "connectors/postgresql/connection.h"
#include "model/schema_change.h"

namespace strait::postgresql {

struct CounterReading {
  std::vector<Counter> counters;  ///< Of the sequences that have moved.
  std::vector<Counter> unused;
  std::vector<TableName> unread;  ///< They were locked, or this role may not read them.
};

/// Call it outside a transaction.
[[nodiscard]] CounterReading read_counters(Connection& connection,
                                           const std::function<bool(const TableName&)>& selects);

}  // namespace strait::postgresql
