#include "connectors/mysql/inspect/log_state.h"

#include <set>
#include <utility>

#include "connectors/mysql/binlog/compression.h"
#include "connectors/mysql/binlog/control_events.h"
#include "connectors/mysql/binlog/statement.h"
#include "connectors/mysql/binlog/table_map.h"
#include "connectors/mysql/catalog.h"
#include "connectors/mysql/source/dump.h"

namespace strait::mysql {
namespace {

using namespace std::chrono_literals;

constexpr const char* kAction = "read the position of the binary log";
constexpr const char* kBegin = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";
constexpr int kMostPolls = 1000;

std::string value_of(Connection& connection, const char* sql) {
  return connection.query(kAction, sql).at(0).text(0);
}

/// Nullopt when there is no log, or this user may not ask.
std::optional<LogPoint> log_end(Connection& connection) try {
  return read_log_end(connection, best_addressing(connection));
} catch (const Error& error) {
  if (error.is_transient()) throw;
  return std::nullopt;
}

/// A transaction is in the log a moment before it is visible. Returns how many were visible.
uint64_t begin_mariadb(Connection& connection) {
  const GtidSet logged = GtidSet::parse(value_of(connection, "SELECT @@global.gtid_binlog_pos"));
  const LogPoint end = read_log_end(connection, Addressing::file);
  for (int poll = 0; poll < kMostPolls; ++poll) {
    connection.execute(kAction, kBegin);
    const auto status = connection.query(kAction, "SHOW SESSION STATUS LIKE 'binlog_snapshot_%'");
    if (LogPoint{.file = status.at(0).text(1), .offset = status.at(1).number(1)}.has_reached(end))
      return logged.count();
    system_clock().sleep(1ms, connection.stop());
  }
  return 0;
}

/// A transaction is visible a moment before gtid_executed has it, and owns its GTID until then.
LogPoint end_of_visible(Connection& connection) {
  const GtidSet owned = GtidSet::parse(
      value_of(connection, "SELECT regexp_replace(@@global.gtid_owned, '#[0-9]+', '')"));
  for (int poll = 0;; ++poll) {
    LogPoint end = read_log_end(connection, Addressing::mysql_gtids);
    if (end.gtids.contains(owned) || poll == kMostPolls) return end;
    system_clock().sleep(1ms, connection.stop());
  }
}

/// Notes the tables that events change.
class ChangedTables {
 public:
  explicit ChangedTables(const Connection& connection) : database_(connection.database()) {}

  void add(const Event& event) {
    if (event.type == EventType::transaction_payload) {
      PayloadReader().read(event.body, [&](const Event& inner) {
        if (inner.type != event.type) add(inner);
      });
    } else if (event.type == EventType::table_map) {
      const MappedName table = parse_mapped_name(event.body);
      if (table.database == database_) names.emplace(table.table);
    } else if (event.type == EventType::query || event.type == EventType::compressed_query ||
               event.type == EventType::execute_load) {
      add_statement(parse_query(event, scratch_));
    }
  }

  std::set<std::string> names;  ///< An empty one stands for any table.

 private:
  void add_statement(const Query& query) {
    for (const char* control : {"BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT ", "XA "}) {
      if (query.text.starts_with(control)) return;
    }
    for (const TableEffect& effect :
         read_statement(query.text, query.sql_mode, std::string(query.database)).tables) {
      if (effect.table.schema == database_) names.insert(effect.table.name);
    }
  }

  std::string database_;
  std::string scratch_;
};

/// The log lacks the rows that cascades change.
void add_children(Connection& connection, std::set<std::string>& tables) {
  const auto links = connection.query(
      kAction,
      "SELECT referenced_table_name, table_name FROM information_schema.key_column_usage "
      "WHERE table_schema = database() AND referenced_table_schema = database()");
  for (size_t known = 0; std::exchange(known, tables.size()) != tables.size();) {
    for (const ResultRow& link : links) {
      if (tables.contains(link.text(0))) tables.insert(link.text(1));
    }
  }
}

}  // namespace

bool can_place_reads(Connection& connection) {
  const auto end = log_end(connection);
  return end && end->addressing != Addressing::file;
}

ReadPoint begin_reading(Connection& connection) try {
  const std::optional<LogPoint> before = log_end(connection);
  uint64_t visible = before ? before->gtids.count() : 0;
  if (before && before->addressing == Addressing::mariadb_gtids) {
    visible = begin_mariadb(connection);
  } else {
    connection.execute(kAction, kBegin);
  }
  if (!before) return {};
  const LogPoint after = before->addressing == Addressing::mysql_gtids
                             ? end_of_visible(connection)
                             : read_log_end(connection, before->addressing);
  return {.upper_bound = after.position(), .first_unknown = visible + 1};
} catch (const MalformedBytes& error) {
  throw Error("cannot read the source's position", error.what(),
              "report this, with the server's version and its GTIDs");
}

std::optional<FeedSource> find_feed(Connection& connection, const Feed& feed) {
  const auto end = log_end(connection);
  if (!end || (!feed.applied.empty() && feed.applied.front() != static_cast<char>(end->addressing)))
    return {};
  if (!feed.applied.empty() && !end->has_reached(ResumePoint::parse(feed.applied).point)) return {};
  // A replica's connection has no database.
  return FeedSource{.connected =
                        value_of(connection,
                                 "SELECT count(*) FROM information_schema.processlist "
                                 "WHERE command LIKE 'Binlog Dump%' AND db = database()") != "0"};
}

std::optional<std::vector<TableId>> tables_with_backlog(Connection& connection,
                                                        const Feed& feed) try {
  if (feed.applied.empty() || connection.folds_names()) return std::nullopt;
  Dump dump(connection.url(), ResumePoint::parse(feed.applied).reading_start(), connection.stop(),
            Dump::Extent::to_present_end);
  ChangedTables changed(connection);
  for (EventVerifier verifier; !dump.has_ended();) {
    if (const auto event = dump.next(1s)) changed.add(verifier.open(*event));
  }
  if (changed.names.contains("")) return std::nullopt;
  add_children(connection, changed.names);
  std::vector<TableId> tables;
  tables.reserve(changed.names.size());
  for (const std::string& name : changed.names) tables.push_back(table_id({{}, name}));
  return tables;
} catch (const MalformedBytes&) {
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // The log is purged, or not for this user to read.
}

}  // namespace strait::mysql
