#include "connectors/mysql/target/state.h"

#include <fmt/core.h>

#include "connectors/mysql/sql.h"

namespace strait::mysql {
namespace {

constexpr const char* kRead = "read the checkpoint";

constexpr const char* kCountStateTables = R"(
SELECT count(*) FROM information_schema.tables
WHERE table_schema = database() AND table_name IN ('_strait_checkpoint', '_strait_tables'))";

}  // namespace

bool has_state_tables(Connection& connection) {
  return connection.query(kRead, kCountStateTables).front().number(0) == 2;
}

bool keeps_binary_log(Connection& connection) {
  return connection.query("read a setting", "SELECT @@log_bin").front().number(0) != 0;
}

std::map<std::string, Checkpoint> read_checkpoints(Connection& connection) {
  std::map<std::string, Checkpoint> checkpoints;
  if (!has_state_tables(connection)) return checkpoints;
  for (const ResultRow& row : connection.query(kRead, R"(
         SELECT pipeline, version, trail_id, trail_sequence, trail_offset, resume
         FROM _strait_checkpoint)")) {
    const auto version = static_cast<int64_t>(row.number(1));
    if (version > kTargetStateVersion) throw state_too_new(version);
    checkpoints[row.text(0)] = {row.text(2), row.number(3), row.number(4), row.text(5)};
  }
  return checkpoints;
}

std::map<TableId, std::string> read_table_states(Connection& connection,
                                                 const std::string& pipeline) {
  std::map<TableId, std::string> states;
  if (!has_state_tables(connection)) return states;
  for (const ResultRow& row : connection.query(
           kRead, fmt::format("SELECT table_id, state FROM _strait_tables WHERE pipeline = {}",
                              quote_text(pipeline)))) {
    states[row.number(0)] = row.text(1);
  }
  return states;
}

}  // namespace strait::mysql
