#pragma once

#include <set>

#include "connectors/postgresql/connection.h"

namespace strait::postgresql {

/// Those of a committed transaction's subtransactions that were rolled back.
///
/// The stream is meant to say so, but the server leaves out the abort of a subtransaction that it
/// had spilled to disk before streaming it. Its commit log is always right, and the slot keeps it.
[[nodiscard]] std::set<uint32_t> find_rolled_back(Connection& connection,
                                                  const std::set<uint32_t>& subtransactions);

}  // namespace strait::postgresql
