#pragma once

#include <string>
#include <vector>

#include "connectors/postgresql/connection.h"
#include "engine/target.h"

namespace strait::postgresql {

/// The table's schema and prerequisites that the target lacks, in the order to create them.
[[nodiscard]] std::vector<NativeObject> missing_prerequisites(Connection& connection,
                                                              const TablePlan& plan);

/// Such as `type public.mood`.
[[nodiscard]] std::string describe(const Connection& connection, const NativeObject& object);

/// With the target's default schema filled in. Not for schemas and extensions.
[[nodiscard]] TableName qualified_name(const Connection& connection, const NativeObject& object);

}  // namespace strait::postgresql
