#include "connectors/postgresql/inspect/repair.h"

#include <fmt/core.h>

#include "connectors/postgresql/marks.h"
#include "connectors/postgresql/sql.h"
#include "connectors/postgresql/target/check.h"
#include "model/mark.h"

namespace strait::postgresql {
namespace {

constexpr size_t kBatchBytes = 128 << 10;

/// The settings under which the values of a statement were written down.
constexpr const char* kValueSettings = R"(
SELECT string_agg(format(E'SET %s = %L;\n', name, current_setting(name)), '')
FROM unnest(ARRAY['client_encoding', 'standard_conforming_strings', 'DateStyle', 'IntervalStyle',
  'TimeZone', 'bytea_output', 'extra_float_digits', 'lc_monetary', 'xmloption', 'array_nulls',
  'row_security']) name)";

/// No wait for a lock is long, the commit is durable, and readers of the log can tell it apart.
constexpr const char* kRepairSettings = R"(
SET LOCAL lock_timeout = '5s';
SELECT pg_logical_emit_message(true, 'strait_repair', '');
SELECT set_config('synchronous_commit', 'on', true)
WHERE current_setting('synchronous_commit') <> 'remote_apply')";

constexpr const char* kCascadingKey = R"(
SELECT conname, conrelid::regclass FROM pg_constraint
WHERE contype = 'f' AND confrelid = ANY {}
  AND (confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd'))
  AND EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = pg_constraint.oid AND tgrelid = confrelid
                                       AND tgenabled = ANY ($2::"char"[]))
ORDER BY 1 LIMIT 1)";

Error lacks_privilege(const std::string& action, const ServerError& error) {
  return {"cannot " + action, error.cause(),
          "grant SELECT, INSERT, UPDATE and DELETE on the table to the target's role"};
}

/// Why the server refused some rows. Throws when the trouble is not with them.
std::string refusal(const std::string& action, const ServerError& error) {
  const std::string& code = error.sqlstate();
  const std::string group = code.substr(0, 2);
  if (code == "42501") throw lacks_privilege(action, error);
  if (error.is_transient() || group == "25" || group == "53" || group == "58") throw error;
  // Other messages, such as a trigger's, may quote a row.
  if (group == "22" || group == "23" || group == "54") return error.cause();
  return fmt::format("the server refused with SQLSTATE {}; its log says why", code);
}

}  // namespace

bool RepairSession::has_replica_role() {
  if (!replica_role_) replica_role_ = may_take_replica_role(connection_);
  return *replica_role_;
}

std::string RepairSession::opening() {
  // A role may have the setting from its administrator without the right to change it.
  const bool switches_role =
      has_replica_role() &&
      connection_.query("read a setting", "SHOW session_replication_role").front().text(0) !=
          "replica";
  return fmt::format("BEGIN;\n{}SET CONSTRAINTS ALL DEFERRED;\n",
                     switches_role ? "SET LOCAL session_replication_role = replica;\n" : "");
}

std::string RepairSession::script_preamble() {
  return fmt::format("{}SET search_path = {};\n{}",
                     connection_.query("read the settings", kValueSettings).front().text(0),
                     quote(connection_.default_schema()), opening());
}

void RepairSession::require_no_side_effects(const KnownTable& table) {
  const Relation& relation = table.relation;
  const bool replica = has_replica_role();
  const Result cascade = connection_.query(action_, fmt::format(kCascadingKey, kTableTree),
                                           {std::to_string(relation.oid), firing_modes(replica)});
  std::string cause;
  if (!cascade.empty()) {
    cause = fmt::format("the foreign key {} would change rows of {}", cascade.front().text(0),
                        cascade.front().text(1));
  } else if (!replica && describe_table(connection_, relation, {}, false).fires_triggers) {
    cause = "its triggers or rules would run";
  } else {
    return;
  }
  throw Error("cannot " + action_, cause,
              replica ? "return that key's triggers to their default with ENABLE TRIGGER"
                      : "as a superuser, run on the target: " +
                            grant_of_replica_role(connection_, quote(PQuser(connection_.raw()))));
}

void RepairSession::begin(const KnownTable& table) {
  action_ = "repair " + table.relation.name.display();
  if (!table.relation.is_table()) {
    throw Error("cannot " + action_, "on the target it is a view or a foreign table",
                "repair the tables that its rows come from");
  }
  try {
    // Unlike the weaker modes, this one also waits for those who have only locked rows.
    connection_.query(action_, fmt::format("{}{}; {}; LOCK TABLE {} IN EXCLUSIVE MODE", opening(),
                                           kRepairSettings,
                                           mark_statement(repair_mark(PQuser(connection_.raw()))),
                                           table.relation.own_rows()));
  } catch (const ServerError& error) {
    if (error.sqlstate() == "42501") throw lacks_privilege(action_, error);
    throw;
  }
  require_no_side_effects(table);
}

std::optional<std::string> RepairSession::run_batch(const std::string& sql) {
  connection_.require_sent(action_, PQsendQuery(connection_.raw(), sql.c_str()));
  connection_.flush(action_);
  std::optional<std::string> why;
  while (const Result result = connection_.next_result(action_)) {
    if (result.status() == PGRES_FATAL_ERROR) {
      std::string refused = refusal(action_, connection_.error_in(action_, result));
      if (!why) why = std::move(refused);
    } else if (result.affected() != 1 && !why) {
      why = "the row is no longer as it was read";
    }
  }
  return why;
}

std::optional<std::string> RepairSession::try_statements(std::span<const std::string> statements) {
  connection_.query(action_, "SAVEPOINT strait_repair");
  std::optional<std::string> why;
  for (auto next = statements.begin(); next != statements.end() && !why;) {
    std::string batch;
    while (next != statements.end() && batch.size() < kBatchBytes) batch += *next++;
    why = run_batch(batch);
  }
  connection_.query(
      action_, why ? "ROLLBACK TO strait_repair; RELEASE strait_repair" : "RELEASE strait_repair");
  return why;
}

std::optional<std::string> RepairSession::commit() {
  // In a failed transaction COMMIT would roll back, and report no error.
  ensure(PQtransactionStatus(connection_.raw()) == PQTRANS_INTRANS, "only a sound repair commits");
  try {
    connection_.query(action_, "COMMIT");
    return std::nullopt;
  } catch (const ServerError& error) {
    return refusal(action_, error);
  }
}

void RepairSession::roll_back() { connection_.query("roll back", "ROLLBACK"); }

}  // namespace strait::postgresql
