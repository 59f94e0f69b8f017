#pragma once

#include "connectors/postgresql/connection.h"
#include "engine/source.h"

namespace strait::postgresql {

/// See Source::check.
[[nodiscard]] std::vector<Finding> check_source(Connection& connection,
                                                const SourceContext& context,
                                                std::span<const TableId> tables);

}  // namespace strait::postgresql
