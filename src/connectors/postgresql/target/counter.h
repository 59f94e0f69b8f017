#pragma once

#include "connectors/postgresql/connection.h"
#include "model/schema_change.h"

namespace strait::postgresql {

/// As Target::advance_counter.
bool advance_counter(Connection& connection, const Counter& counter, bool is_final);

}  // namespace strait::postgresql
