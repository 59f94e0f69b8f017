#include "connectors/postgresql/source/blockers.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/wait.h"
#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

using namespace std::chrono_literals;

constexpr const char* kBriefLockTimeout = "SET LOCAL lock_timeout = '50ms'";
constexpr Duration kLockPatience = 5min;

constexpr const char* kSlotBlockers = R"(
SELECT string_agg(DISTINCT coalesce('the prepared transaction ' || quote_literal(gid),
                                    'the open transaction of process ' || holder.pid), ', ')
FROM pg_locks waiter JOIN pg_stat_activity ours USING (pid)
JOIN pg_locks holder ON holder.transactionid = waiter.transactionid AND holder.granted
LEFT JOIN pg_prepared_xacts ON transaction = holder.transactionid
WHERE NOT waiter.granted AND ours.application_name = 'strait')";

constexpr const char* kLockHolders = R"(
SELECT $1::oid::regclass, coalesce(string_agg(DISTINCT
         coalesce('process ' || pid, 'a prepared transaction'), ', '), 'other sessions')
FROM pg_locks WHERE granted AND relation = $1::oid AND pid IS DISTINCT FROM pg_backend_pid()
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))";

void report_slot_blockers(const DatabaseUrl& url, const std::stop_token& done) {
  for (Duration pause = 1s;; pause = std::min<Duration>(pause * 4, 1min)) {
    system_clock().sleep(pause, done);
    const Result blockers = Connection(url, done).query("look for blockers", kSlotBlockers);
    if (blockers.front().is_null(0)) continue;
    log::warn(fmt::format("waiting for {} on the source to end; a slot cannot start before it does",
                          blockers.front().text(0)));
  }
}

}  // namespace

BlockerReport::BlockerReport(const DatabaseUrl& url, const std::stop_token& stop)
    : thread_([url, stop](const std::stop_token& done) {
        try {
          throw_if_stopped(stop);
          report_slot_blockers(url, done);
        } catch (const std::exception&) {
          return;  // Only advice is lost; the waiting session reports its own faults.
        }
      }) {}

bool try_briefly_locked(Connection& connection, const std::function<void()>& work) {
  connection.query("begin a transaction", fmt::format("BEGIN; {}", kBriefLockTimeout));
  try {
    work();
  } catch (const ServerError& error) {
    if (error.sqlstate() != "55P03" && error.sqlstate() != "40P01") throw;
    connection.query("end a transaction", "ROLLBACK");
    return false;
  }
  connection.query("commit a transaction", "COMMIT");
  return true;
}

void run_briefly_locked(Connection& connection, Oid table, const std::function<void()>& work) {
  std::string reported;
  Duration waited{};
  for (Duration pause = 100ms; !try_briefly_locked(connection, work);
       pause = std::min<Duration>(pause * 2, 2s)) {
    const Result found = connection.query("look for locks", kLockHolders, {std::to_string(table)});
    const std::string cause =
        fmt::format("{} is in use by {}", found.front().text(0), found.front().text(1));
    if (waited > kLockPatience) {
      throw Error("cannot get a brief lock on the source", cause,
                  "end that transaction, then run the same command again");
    }
    if (std::exchange(reported, cause) != cause) log::warn("waiting for a brief lock: " + cause);
    system_clock().sleep(pause, connection.stop());
    waited += pause;
  }
}

void lock_against_maintenance(Connection& connection, const TableName& table) {
  connection.query(
      "lock " + table.display(),
      fmt::format("SET LOCAL lock_timeout = '2s'; LOCK ONLY {} IN SHARE UPDATE EXCLUSIVE MODE; {}",
                  quote(table), kBriefLockTimeout));
}

}  // namespace strait::postgresql
