#include "connectors/postgresql/inspect/feeds.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "connectors/postgresql/source/slot.h"
#include "connectors/postgresql/sql.h"
#include "engine/target.h"

namespace strait::postgresql {
namespace {

using namespace std::chrono_literals;

constexpr const char* kReadFeeds = "look for replication";

constexpr const char* kMayReadState = R"(
SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = '_strait' AND relname IN ('checkpoint', 'tables')
  AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
HAVING count(*) = 2)";

/// latest_end_lsn moves with the source's keepalives, which the worker reads in turn with the
/// changes. received_lsn moves before they are applied.
constexpr const char* kSubscriptions = R"(
SELECT s.oid, subname, subslotname, to_json(subpublications), subenabled,
  (SELECT max(latest_end_lsn) FROM pg_stat_subscription WHERE subid = s.oid AND relid IS NULL),
  has_function_privilege('pg_show_replication_origin_status()', 'EXECUTE')
FROM pg_subscription s JOIN pg_database d ON d.oid = subdbid
WHERE datname = current_database() ORDER BY subname)";

constexpr const char* kStillCopying = R"(
SELECT DISTINCT nspname, relname FROM pg_subscription_rel
JOIN pg_class c ON c.oid = coalesce(pg_partition_root(srrelid)::oid, srrelid)
JOIN pg_namespace n ON n.oid = relnamespace
WHERE srsubid = $1 AND srsubstate <> 'r')";

constexpr const char* kOrigin = R"(
SELECT remote_lsn FROM pg_show_replication_origin_status() WHERE external_id = 'pg_' || $1)";

/// The transactions of a subscription's workers, unless they wait for a lock.
constexpr const char* kMayBeCommitting = R"(
SELECT json_agg(transactionid::text) FROM (
  SELECT transactionid, bool_and(granted) OVER (PARTITION BY pid) working
  FROM pg_locks JOIN pg_stat_subscription USING (pid) WHERE subid = $1 AND relid IS NULL) held
WHERE working AND transactionid IS NOT NULL)";

/// A table for each row, with its partitions' filters each confined to that partition. Version 14
/// has neither column lists nor filters.
constexpr const char* kPublishedTables = R"(
SELECT nspname, relname,
  CASE WHEN NOT bool_or(coalesce(names @> (
    SELECT jsonb_agg(attname) FROM pg_attribute
    WHERE attrelid = root.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''), true))
    THEN (array_agg(names))[1] END,
  CASE WHEN bool_or(filter IS NOT NULL) THEN string_agg(DISTINCT format('(%s)',
    coalesce(nullif(concat_ws(' AND ', bounds, '(' || filter || ')'), ''), 'true')), ' OR ') END
FROM (SELECT format('%I.%I', schemaname, tablename)::regclass::oid, nullif(j -> 'attnames', 'null'),
             j ->> 'rowfilter'
      FROM pg_publication_tables p, to_jsonb(p) j
      WHERE pubname IN (SELECT json_array_elements_text($1::json))) published (id, names, filter)
CROSS JOIN pg_get_partition_constraintdef(id) bounds
JOIN pg_class root ON root.oid = coalesce(pg_partition_root(id)::oid, id)
JOIN pg_namespace n ON n.oid = relnamespace
GROUP BY nspname, relname ORDER BY 1, 2)";

/// A row's message has its table's number after the first byte, and a TRUNCATE has a list of them
/// after the sixth. A transaction's last message is placed at the end of its commit record.
constexpr const char* kTablesInBacklog = R"(
SELECT DISTINCT coalesce(pg_partition_root(id)::oid, id)
FROM (SELECT DISTINCT unnest(lists) list FROM (
        SELECT array_agg(DISTINCT CASE WHEN chr(get_byte(data, 0)) = 'T' THEN substr(data, 7)
          WHEN chr(get_byte(data, 0)) IN ('I', 'U', 'D') THEN substr(data, 2, 4) END) lists
        FROM pg_logical_slot_peek_binary_changes($1, NULL, NULL, 'proto_version', '1',
                                                 'publication_names', $2)
        GROUP BY xid::text HAVING max(lsn) > $3::pg_lsn) unapplied) distinct_lists,
  generate_series(1, length(list), 4) place,
  LATERAL (SELECT ('x' || encode(substr(list, place, 4), 'hex'))::bit(32)::bigint::oid) t (id))";

constexpr const char* kSlotHasAllSince = R"(
SELECT FROM pg_replication_slots WHERE slot_name = $1 AND confirmed_flush_lsn <= $2::pg_lsn)";

std::string slot_of(const Feed& feed) {
  return feed.kind == Feed::Kind::strait ? object_name({.pipeline = feed.name}) : feed.slot;
}

/// An origin moves a moment before its transaction becomes visible. So its position counts only
/// once the transactions that were open just afterwards have ended; otherwise this gives 0.
Lsn visible_origin(Connection& target, const std::string& subscription) {
  const Result origin = target.query(kReadFeeds, kOrigin, {subscription});
  if (origin.empty()) return 0;
  const auto open_now = [&] {
    return target.query(kReadFeeds, kMayBeCommitting, {subscription}).front().strings(0);
  };
  std::vector<std::string> open = open_now();
  for (Duration pause = 1ms; !open.empty(); pause *= 2) {
    if (pause > 8ms) return 0;
    system_clock().sleep(pause, target.stop());
    const std::vector<std::string> still = open_now();
    std::erase_if(open, [&](const std::string& id) { return std::ranges::count(still, id) == 0; });
  }
  return parse_lsn(origin.front().text(0));
}

bool lost_connection(const Connection& connection) {
  return PQstatus(connection.raw()) != CONNECTION_OK ||
         PQtransactionStatus(connection.raw()) != PQTRANS_IDLE;
}

}  // namespace

std::vector<Feed> read_pipelines(Connection& target) {
  if (target.query(kReadFeeds, kMayReadState).empty()) return {};
  std::vector<Feed> feeds;
  for (const auto& row : target.query(kReadFeeds, R"(
      SELECT pipeline, version, resume, trail_id, trail_sequence, trail_offset
      FROM _strait.checkpoint ORDER BY pipeline)")) {
    if (row.integer(1) > kTargetStateVersion) throw state_too_new(row.integer(1));
    feeds.push_back({.name = row.text(0),
                     .applied = row.text(2),
                     .trail_id = row.text(3),
                     .trail_sequence = static_cast<uint64_t>(row.integer(4)),
                     .trail_offset = static_cast<uint64_t>(row.integer(5))});
  }
  return feeds;
}

std::map<TableId, std::string> read_table_states(Connection& target, const std::string& pipeline) {
  std::map<TableId, std::string> states;
  if (read_pipelines(target).empty()) return states;
  for (const auto& row :
       target.query(kReadFeeds, "SELECT table_id, state FROM _strait.tables WHERE pipeline = $1",
                    {pipeline})) {
    states.emplace(static_cast<TableId>(row.integer(0)), row.text(1));
  }
  return states;
}

std::vector<Feed> read_subscriptions(Connection& target) {
  std::vector<Feed> feeds;
  for (const auto& row : target.query(kReadFeeds, kSubscriptions)) {
    const std::string id = row.text(0);
    const Lsn applied =
        std::max(parse_lsn(row.text(5)), row.flag(6) ? visible_origin(target, id) : 0);
    Feed& feed = feeds.emplace_back(Feed{.kind = Feed::Kind::native,
                                         .name = row.text(1),
                                         .slot = row.text(2),
                                         .publications = row.strings(3),
                                         .enabled = row.flag(4),
                                         .applied = applied == 0 ? "" : to_position(applied)});
    for (const auto& table : target.query(kReadFeeds, kStillCopying, {id})) {
      feed.still_copying.push_back({table.text(0), table.text(1)});
    }
  }
  return feeds;
}

std::optional<FeedSource> find_slot(Connection& source, const Feed& feed) {
  const Result slot = source.query(kReadFeeds, R"(
    SELECT active, confirmed_flush_lsn FROM pg_replication_slots
    WHERE slot_name = $1 AND database = current_database())",
                                   {slot_of(feed)});
  if (slot.empty()) return std::nullopt;
  FeedSource found{.connected = slot.front().flag(0)};
  if (feed.kind == Feed::Kind::native && !slot.front().is_null(1)) {
    found.confirmed = to_position(parse_lsn(slot.front().text(1)));
  }
  return found;
}

std::vector<FedTable> read_published_tables(Connection& source, const Feed& feed) {
  std::vector<FedTable> tables;
  for (const auto& row :
       source.query(kReadFeeds, kPublishedTables, {nlohmann::json(feed.publications).dump()})) {
    tables.push_back({{row.text(0), row.text(1)}, row.strings(2), row.text(3)});
  }
  return tables;
}

void flush_server_log(Connection& source) {
  try {
    source.query("flush the log", R"(
      SELECT set_config('synchronous_commit', 'local', true),
             pg_logical_emit_message(true, $1, ''::text))",
                 {kNudgePrefix});
  } catch (const ServerError&) {
    if (lost_connection(source)) throw;
  }
}

std::optional<std::vector<TableId>> peek_backlog(Connection& source, const Feed& feed) {
  const std::string slot = slot_of(feed);
  const bool native = feed.kind == Feed::Kind::native;
  std::vector<std::string> publications;
  for (const std::string& name : native ? feed.publications : std::vector{slot}) {
    publications.push_back(quote(name));
  }
  const Position applied = to_position(parse_lsn(feed.applied));
  flush_server_log(source);
  try {
    std::vector<TableId> tables;
    for (const auto& row :
         source.query("read the log", kTablesInBacklog,
                      {slot, fmt::format("{}", fmt::join(publications, ",")), applied})) {
      tables.push_back(row.oid(0));
    }
    // A pipeline's slot forgets a change as soon as the trail has it, applied or not.
    if (!native && source.query(kReadFeeds, kSlotHasAllSince, {slot, applied}).empty()) {
      return std::nullopt;
    }
    return tables;
  } catch (const ServerError&) {
    if (lost_connection(source)) throw;
    return std::nullopt;
  }
}

}  // namespace strait::postgresql
