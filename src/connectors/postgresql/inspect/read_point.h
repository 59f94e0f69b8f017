#pragma once

#include "connectors/postgresql/connection.h"
#include "engine/inspector.h"

namespace strait::postgresql {

/// For the snapshot of the REPEATABLE READ transaction that `connection` is in.
[[nodiscard]] ReadPoint current_read_point(Connection& connection);

}  // namespace strait::postgresql
