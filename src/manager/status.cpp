#include "manager/status.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/units.h"
#include "capture/extract.h"
#include "manager/json_file.h"
#include "manager/optional_json.h"

namespace strait {

NLOHMANN_JSON_SERIALIZE_ENUM(Status::Phase, {{Status::Phase::starting, "starting"},
                                             {Status::Phase::loading, "loading"},
                                             {Status::Phase::catching_up, "catching_up"},
                                             {Status::Phase::streaming, "streaming"},
                                             {Status::Phase::stopped, "stopped"},
                                             {Status::Phase::failed, "failed"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Status::Flow, position, transactions, changes,
                                   changes_per_second)

namespace {

using nlohmann::json;

template <typename T>
std::optional<T> unless_null(const json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

/// The fields that the report and the file share.
json common_fields(const Status& status) {
  json fields{{"phase", status.phase},
              {"captured", status.captured},
              {"applied", status.applied},
              {"load",
               {{"rows", status.load.rows},
                {"estimated_rows", status.load.estimated_rows},
                {"rows_per_second", status.load.rows_per_second},
                {"seconds_left", or_null(status.load.seconds_left)},
                {"tables", status.load.tables}}},
              {"schema_changes", status.schema_changes},
              {"altered_values", status.altered_values},
              {"discards", status.discards},
              {"conflicts", status.conflicts},
              {"parked", status.parked},
              {"source_log", nullptr},
              {"last_error", nullptr}};
  fields["applied"]["replayed_batches"] = status.replayed_batches;
  if (const auto& log = status.source_log) {
    fields["source_log"] = {{"retained_bytes", log->retained_bytes},
                            {"headroom_bytes", or_null(log->headroom_bytes)},
                            {"lost", log->lost}};
  }
  if (const auto& error = status.last_error) {
    fields["last_error"] = {{"message", error->message}, {"time", error->time}};
  }
  return fields;
}

Status parse_status(const json& fields) {
  const json& load = fields.at("load");
  Status status{
      .phase = fields.at("phase"),
      .captured = fields.at("captured"),
      .applied = fields.at("applied"),
      .replayed_batches = fields.at("applied").at("replayed_batches"),
      .schema_changes = fields.value("schema_changes", uint64_t{0}),
      .altered_values = fields.value("altered_values", uint64_t{0}),
      .discards = fields.value("discards", uint64_t{0}),
      .conflicts = fields.value("conflicts", uint64_t{0}),
      .parked = fields.value("parked", uint64_t{0}),
      .load = Status::Load{load.at("rows"), load.at("estimated_rows"), load.at("rows_per_second"),
                           unless_null<double>(load.at("seconds_left")),
                           load.value("tables", std::vector<std::string>())},
      .heartbeat_sent = fields.at("heartbeat_sent"),
      .heartbeat_delay = Duration(fields.at("heartbeat_delay").get<int64_t>()),
      .drained_at = fields.value("drained_at", UnixMicros{0})};
  if (const json& log = fields.at("source_log"); !log.is_null()) {
    status.source_log = {log.at("retained_bytes"), unless_null<uint64_t>(log.at("headroom_bytes")),
                         log.at("lost")};
  }
  if (const json& error = fields.at("last_error"); !error.is_null()) {
    status.last_error = {error.at("message"), error.at("time")};
  }
  return status;
}

}  // namespace

double Status::lag_seconds(UnixMicros now) const {
  if (heartbeat_sent == 0) return 0;
  // A heartbeat takes one interval to be sent, and may take another to reach the status file.
  const Duration allowance = running ? Duration(2 * kHeartbeatInterval) : Duration();
  const Duration overdue = Duration(now - heartbeat_sent) - allowance;
  return std::chrono::duration<double>(std::max(heartbeat_delay, overdue)).count();
}

std::string to_string(Status::Phase phase) { return json(phase); }

std::string to_string(const Status::Load& load) {
  return fmt::format("{} of about {} rows, {} rows/s{}", format_count(load.rows),
                     format_count(std::max(load.rows, load.estimated_rows)),
                     format_count(static_cast<uint64_t>(load.rows_per_second)),
                     load.seconds_left ? ", " + format_seconds(*load.seconds_left) + " left" : "");
}

std::string status_json(const Status& status, UnixMicros now) {
  json fields = common_fields(status);
  fields.update({{"running", status.running},
                 {"source", status.source},
                 {"target", status.target},
                 {"lag_seconds", status.lag_seconds(now)},
                 {"verification", proofs_json(status.proofs)}});
  if (status.last_error) fields["last_error"]["time"] = format_time(status.last_error->time);
  if (status.way_back) fields["way_back"] = json::parse(status_json(*status.way_back, now));
  return json_report(fields);
}

void save_status(const Home& home, const Status& status) {
  json fields = common_fields(status);
  fields.update({{"heartbeat_sent", status.heartbeat_sent},
                 {"drained_at", status.drained_at},
                 {"heartbeat_delay", status.heartbeat_delay.count()}});
  // An error may quote a path that is not UTF-8.
  write_json_file(home.files(), home.status_path(), json::parse(json_report(fields)),
                  Durability::deferred);
}

Status load_status(const Home& home) try {
  Status status;
  read_json_file(home.files(), home.status_path(),
                 [&](const json& fields) { status = parse_status(fields); });
  return status;
} catch (const Error&) {
  return {};
}

}  // namespace strait
