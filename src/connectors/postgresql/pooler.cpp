#include "connectors/postgresql/pooler.h"

#include <fmt/core.h>

namespace strait::postgresql {
namespace {

int64_t serving_process(Connection& connection) {
  return connection.query("look for a pooler", "SELECT pg_catalog.pg_backend_pid()")
      .front()
      .integer(0);
}

/// A pool hands out either the session that came back last, which another client then gets too,
/// or each session in turn, so that ours changes.
bool shares_sessions(Connection& connection) {
  constexpr int kRounds = 4;
  const int64_t ours = serving_process(connection);
  Connection other(connection.url(), connection.stop());
  for (int round = 0; round < kRounds; ++round) {
    if (serving_process(other) == ours || serving_process(connection) != ours) return true;
  }
  return false;
}

}  // namespace

std::optional<Finding> check_pooler(Connection& connection) {
  if (!connection.is_proxied() || !shares_sessions(connection)) return std::nullopt;
  return Finding{Finding::Severity::problem,
                 fmt::format("{} is a transaction pooler, which shares Strait's session and its "
                             "settings with other clients",
                             connection.url().text),
                 "connect straight to the server, or through a pool in session mode"};
}

}  // namespace strait::postgresql
