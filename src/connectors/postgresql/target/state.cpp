#include "connectors/postgresql/target/state.h"

#include <fmt/core.h>

#include <array>

#include "connectors/postgresql/target/catalog.h"

namespace strait::postgresql {
namespace {

constexpr const char* kRead = "read the checkpoint";
constexpr const char* kWrite = "write the checkpoint";
constexpr const char* kCreate = "create the checkpoint tables";
constexpr const char* kDrop = "remove the checkpoint";

/// Pipelines create and drop the shared tables in turn. The number spells "_strait" in ASCII.
constexpr const char* kBeginSetUp = R"(
BEGIN; SET LOCAL lock_timeout = '10s'; SELECT pg_advisory_xact_lock(26867066759899508))";

constexpr const char* kCreateTables = R"(
CREATE TABLE _strait.checkpoint (
  pipeline text PRIMARY KEY,
  version integer NOT NULL,
  owner text NOT NULL,
  trail_id text NOT NULL DEFAULT '',
  trail_sequence bigint NOT NULL DEFAULT 0,
  trail_offset bigint NOT NULL DEFAULT 0,
  resume text NOT NULL DEFAULT '');
CREATE TABLE IF NOT EXISTS _strait.tables (
  pipeline text,
  table_id bigint,
  state text NOT NULL,
  PRIMARY KEY (pipeline, table_id)))";

constexpr const char* kTakeLease = R"(
INSERT INTO _strait.checkpoint (pipeline, version, owner) VALUES ($1, $2, $3)
ON CONFLICT (pipeline) DO UPDATE SET version = $2, owner = $3)";

constexpr const char* kAdvance = R"(
UPDATE _strait.checkpoint
SET (trail_id, trail_sequence, trail_offset, resume) = ($7, $8::bigint, $9::bigint, $10)
WHERE (pipeline, owner, trail_id, trail_sequence, trail_offset, resume)
    = ($1, $2, $3, $4::bigint, $5::bigint, $6))";

constexpr const char* kSaveTable = R"(
INSERT INTO _strait.tables VALUES ($1, $2::bigint, $3)
ON CONFLICT (pipeline, table_id) DO UPDATE SET state = $3)";

/// Ends the sessions whose name starts with $1 and not with $2, as far as our role may.
constexpr const char* kEndSessions = R"(
SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity JOIN pg_roles theirs ON oid = usesysid
WHERE datname = current_database() AND pid <> pg_backend_pid()
  AND starts_with(application_name, $1) AND NOT starts_with(application_name, $2)
  AND (current_setting('is_superuser')::boolean OR NOT rolsuper
       AND (pg_has_role(usesysid, 'USAGE') OR pg_has_role('pg_signal_backend', 'USAGE'))))";

constexpr const char* kNobody = "-";

/// An administrator may have made the schema for a role that could not make it again.
constexpr const char* kMayDropSchema = R"(
SELECT FROM pg_namespace n
WHERE nspname = '_strait' AND pg_has_role(nspowner, 'USAGE')
  AND has_database_privilege(current_database(), 'CREATE')
  AND NOT EXISTS (SELECT FROM pg_depend
                  WHERE refclassid = 'pg_namespace'::regclass AND refobjid = n.oid))";

constexpr const char* kTablesAreUnused = R"(
SELECT FROM pg_class WHERE oid = '_strait.checkpoint'::regclass AND pg_has_role(relowner, 'USAGE')
  AND NOT EXISTS (SELECT FROM _strait.checkpoint))";

// The server cuts a name at 63 bytes. Both ids are random, so their beginnings tell them apart.
constexpr size_t kNamedIdSize = 20;

std::string pipeline_name(const std::string& pipeline) {
  return fmt::format("strait {} ", pipeline.substr(0, kNamedIdSize));
}

std::string session_name(const Lease& lease) {
  return pipeline_name(lease.pipeline) + lease.owner.substr(0, kNamedIdSize);
}

/// Also makes commits durable unless they say otherwise.
void enlist(Connection& connection, const Lease& lease) {
  connection.query("set up a session", R"(
    SELECT set_config('application_name', $1, false),
           CASE WHEN current_setting('synchronous_commit') <> 'remote_apply'
                THEN set_config('synchronous_commit', 'on', false) END)",
                   {session_name(lease)});
}

void end_sessions(Connection& connection, const std::string& named, const std::string& unless) {
  connection.query("end a stale session", kEndSessions, {named, unless});
}

bool has_state_tables(Connection& connection) {
  return find_relation(connection, {"_strait", "checkpoint"}).has_value();
}

void require_known_version(Connection& connection, const std::string& pipeline) {
  for (const auto& row : connection.query(
           kRead, "SELECT version FROM _strait.checkpoint WHERE pipeline = $1", {pipeline})) {
    if (row.integer(0) > kTargetStateVersion) throw state_too_new(row.integer(0));
  }
}

StatementRef statement(const char* action, const char* sql, size_t text_parameters = 0) {
  return std::make_shared<Statement>(
      Statement{.action = action,
                .sql = sql,
                .parameter_types = std::vector<Oid>(text_parameters, kText),
                .miscounted = [](uint64_t, uint64_t) { return lease_lost(); }});
}

}  // namespace

void PipelineState::take_over(Connection& connection, const Lease& lease) {
  const auto end_stale_sessions = [&] {
    end_sessions(connection, pipeline_name(lease.pipeline), session_name(lease));
  };
  if (has_state_tables(connection)) require_known_version(connection, lease.pipeline);
  enlist(connection, lease);
  end_stale_sessions();
  connection.query(kWrite, kBeginSetUp);
  if (!has_state_tables(connection)) {
    // IF NOT EXISTS would need the privilege to create a schema even when there is one.
    if (connection.query(kCreate, "SELECT FROM pg_namespace WHERE nspname = '_strait'").empty()) {
      connection.query(kCreate, "CREATE SCHEMA _strait");
    }
    connection.query(kCreate, kCreateTables);
  }
  connection.query(kWrite, kTakeLease,
                   {lease.pipeline, std::to_string(kTargetStateVersion), lease.owner});
  connection.query(kWrite, "COMMIT");
  // The old owner may have reconnected meanwhile. From now on it cannot join.
  end_stale_sessions();
}

void PipelineState::forget(Connection& connection, const std::string& pipeline) {
  if (!has_state_tables(connection)) return;
  require_known_version(connection, pipeline);
  end_sessions(connection, pipeline_name(pipeline), kNobody);
  connection.query(kDrop, kBeginSetUp);
  connection.query(kDrop, "DELETE FROM _strait.checkpoint WHERE pipeline = $1", {pipeline});
  connection.query(kDrop, "DELETE FROM _strait.tables WHERE pipeline = $1", {pipeline});
  if (!connection.query(kDrop, kTablesAreUnused).empty()) {
    connection.query(kDrop, "DROP TABLE _strait.checkpoint, _strait.tables");
    if (!connection.query(kDrop, kMayDropSchema).empty()) {
      connection.query(kDrop, "DROP SCHEMA _strait");
    }
  }
  connection.query(kDrop, "COMMIT");
}

PipelineState::PipelineState(Session& session, Lease lease)
    : session_(session),
      lease_(std::move(lease)),
      advance_(statement(kWrite, kAdvance, 10)),
      defer_flush_(statement(kWrite, "SET LOCAL synchronous_commit = off")),
      commit_(statement("commit", "COMMIT")),
      save_table_(statement(kWrite, kSaveTable, 3)),
      remove_table_(statement(
          kWrite, "DELETE FROM _strait.tables WHERE pipeline = $1 AND table_id = $2::bigint", 2)) {
  // Named first, so that a new owner either finds this session or has already shut it out.
  enlist(session_.direct(), lease_);
  checkpoint_ = read_checkpoint("");
}

std::string PipelineState::applying_name() const { return session_name(lease_) + " apply"; }

Checkpoint PipelineState::read_checkpoint(std::string_view locking) {
  Connection& connection = session_.direct();
  if (!has_state_tables(connection)) throw lease_lost();
  require_known_version(connection, lease_.pipeline);
  const Result found = connection.query(
      kRead,
      fmt::format("SELECT trail_id, trail_sequence, trail_offset, resume FROM _strait.checkpoint "
                  "WHERE pipeline = $1 AND owner = $2 {}",
                  locking),
      {lease_.pipeline, lease_.owner});
  if (found.empty()) throw lease_lost();
  const ResultRow row = found.front();
  return {row.text(0), static_cast<uint64_t>(row.integer(1)), static_cast<uint64_t>(row.integer(2)),
          row.text(3)};
}

TargetState PipelineState::read() {
  Connection& connection = session_.direct();
  // A connection that we gave up on may still be in a transaction, or in its commit.
  end_sessions(connection, applying_name(), kNobody);
  checkpoint_ = read_checkpoint("FOR SHARE");
  TargetState state{checkpoint_};
  for (const auto& row :
       connection.query(kRead, "SELECT table_id, state FROM _strait.tables WHERE pipeline = $1",
                        {lease_.pipeline})) {
    state.tables.emplace(static_cast<TableId>(row.integer(0)), row.text(1));
  }
  return state;
}

void PipelineState::require_lease() {
  const Result held = session_.direct().query(
      kRead, "SELECT FROM _strait.checkpoint WHERE pipeline = $1 AND owner = $2 FOR SHARE",
      {lease_.pipeline, lease_.owner});
  if (held.empty()) throw lease_lost();
}

void PipelineState::save_table(TableId table, const std::optional<std::string>& state) {
  const std::string id = std::to_string(static_cast<int64_t>(table));
  const std::array<Session::Parameter, 3> parameters{lease_.pipeline, id, state};
  session_.send(state ? save_table_ : remove_table_, std::span(parameters).first(state ? 3 : 2));
}

void PipelineState::commit(const Checkpoint& next, Durability durability) {
  const std::array numbers{std::to_string(checkpoint_.trail_sequence),
                           std::to_string(checkpoint_.trail_offset),
                           std::to_string(next.trail_sequence), std::to_string(next.trail_offset)};
  const std::array<Session::Parameter, 10> parameters{
      lease_.pipeline,    lease_.owner,  checkpoint_.trail_id, numbers[0], numbers[1],
      checkpoint_.resume, next.trail_id, numbers[2],           numbers[3], next.resume};
  // The update always writes to the log, so a durable commit has something to flush.
  session_.send(advance_, parameters, 1);
  if (durability == Durability::deferred) session_.send(defer_flush_);
  // A wrong row count is no error to the server, so COMMIT waits until we have seen them all.
  session_.finish();
  session_.send(commit_);
  session_.finish();
  checkpoint_ = next;
}

}  // namespace strait::postgresql
