#pragma once

#include <optional>

#include "connectors/postgresql/connection.h"
#include "engine/finding.h"

namespace strait::postgresql {

/// A problem when the connection does not keep one server session to itself. A plain relay and a
/// session pooler pass. Call it outside a transaction.
[[nodiscard]] std::optional<Finding> check_pooler(Connection& connection);

}  // namespace strait::postgresql
