#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "connectors/postgresql/connection.h"
#include "model/schema.h"

namespace strait::postgresql {

/// While it lives, logs which transactions keep the creation of a slot waiting.
class BlockerReport {
 public:
  BlockerReport(const DatabaseUrl& url, const std::stop_token& stop);

 private:
  std::jthread thread_;
};

/// Runs `work` in a transaction that gives up on any lock so soon that the application's own
/// statements do not queue behind it. False when it gave up, and so changed nothing.
[[nodiscard]] bool try_briefly_locked(Connection& connection, const std::function<void()>& work);

/// Repeats try_briefly_locked for some minutes, logging who has locks on `table`.
void run_briefly_locked(Connection& connection, Oid table, const std::function<void()>& work);

/// In such a transaction: takes the lock that blocks no reader or writer, for which it may wait
/// long enough to make autovacuum step aside.
void lock_against_maintenance(Connection& connection, const TableName& table);

}  // namespace strait::postgresql
