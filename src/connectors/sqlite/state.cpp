#include "connectors/sqlite/state.h"

#include "connectors/sqlite/catalog.h"

namespace strait::sqlite {
namespace {

constexpr const char* kRead = "read the checkpoint";
constexpr const char* kWrite = "write the checkpoint";

constexpr const char* kCreateTables = R"(
CREATE TABLE IF NOT EXISTS _strait_checkpoint (
  pipeline TEXT NOT NULL PRIMARY KEY,
  version INTEGER NOT NULL,
  owner TEXT NOT NULL,
  trail_id TEXT NOT NULL DEFAULT '',
  trail_sequence INTEGER NOT NULL DEFAULT 0,
  trail_offset INTEGER NOT NULL DEFAULT 0,
  resume TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS _strait_tables (
  pipeline TEXT NOT NULL,
  table_id INTEGER NOT NULL,
  state TEXT NOT NULL,
  PRIMARY KEY (pipeline, table_id)
) WITHOUT ROWID)";

void bind_checkpoint(Statement& statement, int first, const Checkpoint& checkpoint) {
  statement.bind_text(first, checkpoint.trail_id)
      .bind_integer(first + 1, static_cast<int64_t>(checkpoint.trail_sequence))
      .bind_integer(first + 2, static_cast<int64_t>(checkpoint.trail_offset))
      .bind_text(first + 3, checkpoint.resume);
}

}  // namespace

bool PipelineState::exists(Database& database, const std::string& pipeline) {
  if (!object_kind(database, "_strait_checkpoint")) return false;
  Statement row(database, "SELECT version FROM _strait_checkpoint WHERE pipeline = ?1", kRead);
  if (!row.bind_text(1, pipeline).next()) return false;
  if (row.integer(0) > kTargetStateVersion) throw state_too_new(row.integer(0));
  return true;
}

void PipelineState::take_over(Database& database, const Lease& lease) {
  const bool is_known = exists(database, lease.pipeline);
  database.execute(kCreateTables, "create the checkpoint tables");
  Statement(database,
            is_known ? "UPDATE _strait_checkpoint SET version = ?2, owner = ?3 WHERE pipeline = ?1"
                     : "INSERT INTO _strait_checkpoint (pipeline, version, owner) "
                       "VALUES (?1, ?2, ?3)",
            kWrite)
      .bind_text(1, lease.pipeline)
      .bind_integer(2, kTargetStateVersion)
      .bind_text(3, lease.owner)
      .run();
}

void PipelineState::forget(Database& database, const std::string& pipeline) {
  if (!exists(database, pipeline)) return;
  for (const std::string table : {"_strait_tables", "_strait_checkpoint"}) {
    Statement(database, "DELETE FROM " + table + " WHERE pipeline = ?1", kWrite)
        .bind_text(1, pipeline)
        .run();
  }
  if (Statement(database, "SELECT 1 FROM _strait_checkpoint", kRead).run() == 0) {
    database.execute("DROP TABLE _strait_tables; DROP TABLE _strait_checkpoint",
                     "drop the checkpoint tables");
  }
}

PipelineState::PipelineState(Database& database, Lease lease)
    : database_(database), lease_(std::move(lease)) {}

Checkpoint PipelineState::read_checkpoint() {
  if (!exists(database_, lease_.pipeline)) throw lease_lost();
  Statement row(database_,
                "SELECT trail_id, trail_sequence, trail_offset, resume FROM _strait_checkpoint "
                "WHERE pipeline = ?1 AND owner = ?2",
                kRead);
  if (!row.bind_text(1, lease_.pipeline).bind_text(2, lease_.owner).next()) throw lease_lost();
  return {row.text(0), static_cast<uint64_t>(row.integer(1)), static_cast<uint64_t>(row.integer(2)),
          row.text(3)};
}

void PipelineState::advance(const Checkpoint& expected, const Checkpoint& next) {
  try {
    if (!advance_) {
      advance_.emplace(database_,
                       "UPDATE _strait_checkpoint "
                       "SET (trail_id, trail_sequence, trail_offset, resume) = (?7, ?8, ?9, ?10) "
                       "WHERE (pipeline, owner, trail_id, trail_sequence, trail_offset, resume) = "
                       "(?1, ?2, ?3, ?4, ?5, ?6)",
                       kWrite);
    }
    advance_->bind_text(1, lease_.pipeline).bind_text(2, lease_.owner);
    bind_checkpoint(*advance_, 3, expected);
    bind_checkpoint(*advance_, 7, next);
    advance_->run();
  } catch (const Error&) {
    if (!exists(database_, lease_.pipeline)) throw lease_lost();  // The tables were dropped.
    throw;
  }
  if (database_.changes() != 1) throw lease_lost();
}

std::map<TableId, std::string> PipelineState::read_tables() {
  std::map<TableId, std::string> tables;
  Statement row(database_, "SELECT table_id, state FROM _strait_tables WHERE pipeline = ?1", kRead);
  for (row.bind_text(1, lease_.pipeline); row.next();) {
    tables.emplace(static_cast<TableId>(row.integer(0)), row.text(1));
  }
  return tables;
}

void PipelineState::save_table(TableId table, const std::optional<std::string>& state) {
  Statement save(database_,
                 state ? "REPLACE INTO _strait_tables VALUES (?1, ?2, ?3)"
                       : "DELETE FROM _strait_tables WHERE pipeline = ?1 AND table_id = ?2",
                 kWrite);
  save.bind_text(1, lease_.pipeline).bind_integer(2, static_cast<int64_t>(table));
  if (state) save.bind_text(3, *state);
  save.run();
}

}  // namespace strait::sqlite
