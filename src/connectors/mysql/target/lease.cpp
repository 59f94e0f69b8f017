#include "connectors/mysql/target/lease.h"

#include <fmt/core.h>

#include "connectors/mysql/sql.h"
#include "connectors/mysql/target/state.h"

namespace strait::mysql {
namespace {

constexpr const char* kRead = "read the checkpoint";
constexpr const char* kWrite = "write the checkpoint";

constexpr const char* kCreateTables = R"(
CREATE TABLE IF NOT EXISTS _strait_checkpoint (
  pipeline varbinary(64) NOT NULL PRIMARY KEY,
  version int NOT NULL,
  owner varbinary(64) NOT NULL,
  trail_id varbinary(64) NOT NULL,
  trail_sequence bigint unsigned NOT NULL,
  trail_offset bigint unsigned NOT NULL,
  resume mediumblob NOT NULL
) ENGINE = InnoDB;
CREATE TABLE IF NOT EXISTS _strait_tables (
  pipeline varbinary(64) NOT NULL,
  table_id bigint unsigned NOT NULL,
  state longblob NOT NULL,
  PRIMARY KEY (pipeline, table_id)
) ENGINE = InnoDB)";

std::string fields_of(const Checkpoint& checkpoint, std::string_view between) {
  return fmt::format("trail_id = {1}{0}trail_sequence = {2}{0}trail_offset = {3}{0}resume = {4}",
                     between, quote_text(checkpoint.trail_id), checkpoint.trail_sequence,
                     checkpoint.trail_offset, quote_text(checkpoint.resume));
}

}  // namespace

void PipelineState::take_over(Connection& connection, const Lease& lease) {
  if (!has_state_tables(connection))
    connection.execute("create the checkpoint tables", kCreateTables);
  std::ignore = read_checkpoints(connection);  // Refuses a later format.
  connection.execute(
      kWrite,
      fmt::format("INSERT INTO _strait_checkpoint VALUES ({0}, {1}, {2}, '', 0, 0, '') "
                  "ON DUPLICATE KEY UPDATE version = {1}, owner = {2}",
                  quote_text(lease.pipeline), kTargetStateVersion, quote_text(lease.owner)));
}

void PipelineState::forget(Connection& connection, const std::string& pipeline) {
  if (!has_state_tables(connection)) return;
  std::ignore = read_checkpoints(connection);
  connection.execute(kWrite,
                     fmt::format("BEGIN; DELETE FROM _strait_checkpoint WHERE pipeline = {0}; "
                                 "DELETE FROM _strait_tables WHERE pipeline = {0}; COMMIT",
                                 quote_text(pipeline)));
  if (read_checkpoints(connection).empty()) {
    connection.execute("drop the checkpoint tables",
                       "DROP TABLE IF EXISTS _strait_tables, _strait_checkpoint, _strait_repairs");
  }
}

PipelineState::PipelineState(Session& session, Lease lease)
    : session_(session),
      lease_(std::move(lease)),
      is_ours_(fmt::format("pipeline = {} AND owner = {}", quote_text(lease_.pipeline),
                           quote_text(lease_.owner))) {
  if (!has_state_tables(session_.settle())) throw lease_lost();
  stored_ = lock_checkpoint();
}

/// The lock waits out a commit that is still on its way.
Checkpoint PipelineState::lock_checkpoint() {
  const auto rows = session_.settle().query(
      kRead,
      fmt::format("SELECT trail_id, trail_sequence, trail_offset, resume FROM _strait_checkpoint "
                  "WHERE {} LOCK IN SHARE MODE",
                  is_ours_));
  if (rows.empty()) throw lease_lost();
  return {rows[0].text(0), rows[0].number(1), rows[0].number(2), rows[0].text(3)};
}

TargetState PipelineState::read() {
  stored_ = lock_checkpoint();
  return {stored_, read_table_states(session_.settle(), lease_.pipeline)};
}

void PipelineState::save_table(TableId table, const std::optional<std::string>& state) {
  const std::string pipeline = quote_text(lease_.pipeline);
  session_.queue(
      kWrite, state
                  ? fmt::format("REPLACE INTO _strait_tables VALUES ({}, {}, {})", pipeline, table,
                                quote_text(*state))
                  : fmt::format("DELETE FROM _strait_tables WHERE pipeline = {} AND table_id = {}",
                                pipeline, table));
}

void PipelineState::commit(const Checkpoint& next) {
  session_.queue(kWrite,
                 fmt::format("UPDATE _strait_checkpoint SET {} WHERE {} AND {}",
                             fields_of(next, ", "), is_ours_, fields_of(stored_, " AND ")),
                 [](const Outcome& outcome) {
                   if (outcome.rows != 1) throw lease_lost();
                 });
  session_.settle().execute("commit", "COMMIT");
  stored_ = next;
}

void PipelineState::commit_rows() {
  lock_checkpoint();
  session_.settle().execute("commit", "COMMIT");
}

}  // namespace strait::mysql
