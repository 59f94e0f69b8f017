#include "connectors/odbc/state.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/random_id.h"
#include "connectors/odbc/definitions.h"

namespace strait::odbc {
namespace {

constexpr const char* kRead = "read the checkpoint";
constexpr const char* kWrite = "write the checkpoint";

// Other connectors' tables have other types, hence other names.
const TableName kCheckpoints{"", "_strait_odbc_checkpoint"};
const TableName kTables{"", "_strait_odbc_tables"};

constexpr int kIdLength = 64;

Column column(std::string name, LogicalType logical, std::optional<int> precision = {}) {
  return {0, std::move(name), {logical, "", precision}};
}

void create(Session& session, const TableName& name, std::vector<Column> columns, size_t key_size) {
  TablePlan plan{{.schema = {.columns = std::move(columns)}, .dialect = kOwnDialect}, name};
  IndexDefinition key{"pkey", IndexDefinition::Kind::primary_key};
  for (size_t i = 0; i < key_size; ++i) {
    plan.definition.schema.columns[i].nullable = false;
    key.columns.push_back(plan.definition.schema.columns[i].name);
  }
  plan.definition.indexes = {key};
  create_table(session, plan);
  build_indexes(session, plan);
}

/// Empty text is stored as NULL everywhere, as some engines would do so anyway.
std::optional<std::string> or_null(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

std::vector<Feed> read_checkpoints(Session& session, const std::string& condition = "1 = 1",
                                   const TextArguments& arguments = {}) {
  std::vector<Feed> feeds;
  for (const ResultRow& row : session.connection().query(
           kRead,
           fmt::format("SELECT version, pipeline, trail_id, trail_sequence, trail_offset, "
                       "resume_at FROM {} WHERE {}",
                       session.quoted(kCheckpoints), condition),
           arguments)) {
    if (row.number(0) > kTargetStateVersion) throw state_too_new(row.number(0));
    feeds.push_back({.name = row.text(1),
                     .applied = row.text(5),
                     .trail_id = row.text(2),
                     .trail_sequence = static_cast<uint64_t>(row.number(3)),
                     .trail_offset = static_cast<uint64_t>(row.number(4))});
  }
  return feeds;
}

Error unfit_driver(std::string cause) {
  return {"cannot apply changes exactly once through this driver", std::move(cause),
          "use a driver, and settings of it, with transactions and counts of changed rows"};
}

}  // namespace

std::vector<Feed> read_feeds(Session& session) {
  return has_table(session, kCheckpoints) ? read_checkpoints(session) : std::vector<Feed>();
}

std::map<TableId, std::string> read_table_states(Session& session, const std::string& pipeline) {
  std::map<TableId, std::string> tables;
  if (!has_table(session, kTables)) return tables;
  for (const ResultRow& row : session.connection().query(
           kRead,
           fmt::format("SELECT table_id, table_state FROM {} WHERE pipeline = ?",
                       session.quoted(kTables)),
           {pipeline})) {
    tables.emplace(static_cast<TableId>(row.number(0)), row.text(1));
  }
  return tables;
}

void PipelineState::take_over(Session& session, const Lease& lease) {
  using enum LogicalType;
  const std::vector<Feed> feeds = read_feeds(session);
  create(session, kTables,
         {column("pipeline", text, kIdLength), column("table_id", integer, 64),
          column("table_state", text)},
         2);
  create(session, kCheckpoints,
         {column("pipeline", text, kIdLength), column("version", integer, 32),
          column("held_by", text, kIdLength), column("trail_id", text, kIdLength),
          column("trail_sequence", integer, 64), column("trail_offset", integer, 64),
          column("resume_at", text)},
         1);
  const bool is_known = std::ranges::count(feeds, lease.pipeline, &Feed::name) > 0;
  session.connection().execute(
      kWrite,
      fill(is_known ? "UPDATE {0} SET version = {1}, held_by = ? WHERE pipeline = ?"
                    : "INSERT INTO {0} (version, held_by, pipeline, trail_sequence, trail_offset) "
                      "VALUES ({1}, ?, ?, 0, 0)",
           {session.quoted(kCheckpoints), std::to_string(kTargetStateVersion)}),
      {lease.owner, lease.pipeline});
}

void PipelineState::forget(Session& session, const std::string& pipeline) {
  std::vector<TableName> tables{kTables, kCheckpoints};
  std::erase_if(tables, [&](const TableName& name) { return !has_table(session, name); });
  const bool is_shared = std::ranges::any_of(
      read_feeds(session), [&](const Feed& feed) { return feed.name != pipeline; });
  session.atomically([&] {
    for (const TableName& name : tables) {
      session.connection().execute(
          kWrite, fmt::format("DELETE FROM {} WHERE pipeline = ?", session.quoted(name)),
          {pipeline});
    }
  });
  if (is_shared) return;
  for (const TableName& name : tables) {
    session.connection().execute("drop the checkpoint tables",
                                 "DROP TABLE " + session.quoted(name));
  }
}

PipelineState::PipelineState(Session& session, Lease lease)
    : session_(session), lease_(std::move(lease)) {
  if (!has_table(session, kCheckpoints)) throw lease_lost();
  std::ignore = read();
}

void PipelineState::update_own_row(const std::string& set, const std::string& condition,
                                   TextArguments arguments) {
  arguments.insert(arguments.end(), {lease_.pipeline, lease_.owner});
  int64_t changed = 0;
  try {
    changed = session_.connection().execute(
        kWrite,
        fmt::format("UPDATE {} SET {} WHERE {}pipeline = ? AND held_by = ?",
                    session_.quoted(kCheckpoints), set, condition),
        arguments);
  } catch (const Error& error) {
    const std::string& state = error.error_code().sqlstate;
    if (state != "42S02" && state != "42P01") throw;  // Or else the tables were dropped.
  }
  if (changed < 0) throw unfit_driver("it does not tell how many rows an UPDATE changed");
  if (changed != 1) throw lease_lost();
}

void PipelineState::require_lease() { update_own_row("version = version", "", {}); }

TargetState PipelineState::read() {
  TargetState state;
  session_.atomically([&] {
    require_lease();
    const Feed row = read_checkpoints(session_, "pipeline = ?", {lease_.pipeline}).at(0);
    state = {Checkpoint{row.trail_id, row.trail_sequence, row.trail_offset, row.applied},
             read_table_states(session_, lease_.pipeline)};
  });
  stored_ = state.checkpoint;
  return state;
}

void PipelineState::save_table(TableId table, const std::optional<std::string>& state) {
  const std::string name = session_.quoted(kTables);
  const auto id = static_cast<int64_t>(table);
  session_.connection().execute(
      kWrite, fmt::format("DELETE FROM {} WHERE pipeline = ? AND table_id = {}", name, id),
      {lease_.pipeline});
  if (!state) return;
  session_.connection().execute(kWrite, fmt::format("INSERT INTO {} VALUES (?, {}, ?)", name, id),
                                {lease_.pipeline, state});
}

void PipelineState::commit(const Checkpoint& next) {
  // The numbers go as text too, so that the server sees one statement. A long `resume_at` cannot be
  // compared everywhere, and follows from the rest.
  TextArguments arguments{or_null(next.trail_id),
                          std::to_string(next.trail_sequence),
                          std::to_string(next.trail_offset),
                          or_null(next.resume),
                          std::to_string(stored_.trail_sequence),
                          std::to_string(stored_.trail_offset)};
  if (!stored_.trail_id.empty()) arguments.emplace_back(stored_.trail_id);
  update_own_row("trail_id = ?, trail_sequence = ?, trail_offset = ?, resume_at = ?",
                 fmt::format("trail_sequence = ? AND trail_offset = ? AND trail_id {} AND ",
                             stored_.trail_id.empty() ? "IS NULL" : "= ?"),
                 std::move(arguments));
  session_.commit();
  stored_ = next;
}

bool PipelineState::probe_arrays() {
  Connection& connection = session_.connection();
  const std::string table = session_.quoted(kTables);
  const std::string id = random_id();
  const auto counts = [&](const char* sql, const std::vector<std::string>& numbers,
                          int64_t expected) {
    std::vector<Value> values;
    for (const std::string& number : numbers)
      values.insert(values.end(), {Value(id), Value(number)});
    Statement statement(connection, "try a parameter array");
    statement.prepare(fill(sql, {table}));
    return statement.execute(std::vector<MarkerType>(2), values) == expected;
  };
  const auto probe = [&] {
    try {
      return counts("INSERT INTO {0} (pipeline, table_id) VALUES (?, ?)", {"1", "2", "3"}, 3) &&
             counts("UPDATE {0} SET table_state = NULL WHERE pipeline = ? AND table_id = ?",
                    {"1", "4", "2"}, 2) &&
             counts("DELETE FROM {0} WHERE pipeline = ? AND table_id = ?", {"1", "2", "4"}, 2);
    } catch (const Error& error) {
      if (error.is_transient()) throw;
      return false;
    }
  };
  session_.begin();
  connection.execute(kWrite, fmt::format("INSERT INTO {} VALUES (?, 0, NULL)", table), {id});
  const bool works = probe();
  session_.rollback();
  if (connection.execute(kWrite, fmt::format("DELETE FROM {} WHERE pipeline = ?", table), {id}) >
      0) {
    throw unfit_driver("a rollback did not undo a row");
  }
  return works;
}

}  // namespace strait::odbc
