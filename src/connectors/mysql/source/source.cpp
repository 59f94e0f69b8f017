#include "connectors/mysql/source/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/failpoint.h"
#include "base/log.h"
#include "connectors/mysql/source/check.h"
#include "connectors/mysql/source/definition.h"
#include "connectors/mysql/source/history.h"
#include "connectors/mysql/source/position.h"
#include "connectors/mysql/source/prepared_store.h"
#include "connectors/mysql/source/stream.h"
#include "connectors/mysql/source/table_facts.h"
#include "connectors/mysql/sql.h"

namespace strait::mysql {
namespace {

using namespace std::chrono_literals;

constexpr const char* kOpenTransactions = R"(
SELECT trx_id, cast(unix_timestamp(trx_started) AS unsigned), trx_mysql_thread_id, user
FROM information_schema.innodb_trx LEFT JOIN information_schema.processlist ON id = trx_mysql_thread_id
WHERE trx_rows_modified > 0 ORDER BY trx_started)";

constexpr const char* kFollowedKey = "mysql.follows-ddl.1";

constexpr const char* kCounters = R"(
SELECT t.table_name, column_name, auto_increment - 1
FROM information_schema.tables t JOIN information_schema.columns c ON c.table_name = BINARY t.table_name
WHERE t.table_schema = database() AND c.table_schema = database() AND extra LIKE '%auto_increment%'
  AND auto_increment IS NOT NULL)";

/// Creates nothing on the server, and writes nothing to it.
class MysqlSource final : public Source, Catalog {
 public:
  MysqlSource(const DatabaseUrl& url, SourceContext context, std::stop_token stop)
      : context_(std::move(context)), connection_(url, std::move(stop)) {}

  Catalog& catalog() override { return *this; }

  std::vector<Finding> check(std::span<const TableId> tables) override {
    std::vector<TableName> names;
    for (const TableId id : tables) names.push_back(name_of(id));
    return check_source(connection_, names);
  }

  void log_whole_rows(TableId table) override {
    const TableName name = name_of(table);
    if (connection_.query("read a setting", "SELECT @@GLOBAL.binlog_row_image").front().text(0) !=
        "FULL") {
      throw Error("cannot capture " + name.display(),
                  "its parameters need whole old rows, which the source does not log",
                  "set binlog_row_image to FULL, also for the sessions that are open now");
    }
    FactBook::keep_old_rows(*context_.ledger, name.name);
  }

  void prepare(std::span<const TableId> tables, std::span<const TableId> to_load,
               LogStart start) override {
    if (start == LogStart::afresh) {
      history().adopt();
      PreparedStore(context_).keep_only({}, nullptr);
      wait_for_prepared_transactions();
    }
    // Capture then keeps each table's facts right by itself, and may know tables that apply does
    // not.
    const bool is_followed = context_.ddl && start == LogStart::goes_on;
    FactBook book(*context_.ledger, connection_.flavor());
    const std::set<TableId> wanted(tables.begin(), tables.end());
    const std::set<TableId> loaded(to_load.begin(), to_load.end());
    std::set<std::string> kept;
    for (const std::string& name : book.tables()) {
      const TableName table{connection_.database(), name};
      const TableId id = table_id(table);
      if (is_followed ? wanted.contains(id) || context_.ddl->selects(table)
                      : wanted.contains(id) && !loaded.contains(id))
        kept.insert(name);
    }
    if (kept.size() + to_load.size() < tables.size() &&
        !(is_followed && context_.ledger->get(kFollowedKey))) {
      throw Error("cannot tell what the source's tables were like",
                  "the home has lost its notes on them",
                  "run the same command with --reload '*' to copy every table afresh");
    }
    book.keep_only(kept);
    ServerCharsets charsets(connection_.url(), connection_.stop());
    for (const TableId id : to_load) {
      const TableName table = name_of(id);
      if (!book.has(table.name)) book.put(table.name, read_fresh_facts(charsets, table));
    }
    book.save();
    if (context_.ddl && !context_.ledger->get(kFollowedKey))
      context_.ledger->update({{kFollowedKey, "yes"}});
    failpoint("setup.after_slot");
  }

  std::unique_ptr<Snapshot> snapshot(size_t scanners) override {
    return take_snapshot(
        connection_.url(), scanners,
        [addressing = history().addressing()](const LogCoordinates& coordinates) {
          return LogPoint::at(addressing, coordinates).position();
        },
        connection_.stop());
  }

  Position end_of_definitions() override {
    return read_log_end(connection_, history().addressing()).position();
  }

  std::unique_ptr<ChangeStream> stream(const Position& resume) override {
    return open_stream(connection_.url(), context_, resume, connection_.stop());
  }

  LogRetention retention() override { return history().retention(); }

  std::vector<OpenTransaction> open_transactions() override {
    std::vector<OpenTransaction> open;
    for (const ResultRow& row : connection_.query("list open transactions", kOpenTransactions)) {
      open.push_back({row.text(0), static_cast<UnixMicros>(row.number(1)) * 1'000'000,
                      row.is_null(3)
                          ? "prepared for XA, without a session; XA RECOVER names it"
                          : fmt::format("session {}, user {}", row.text(2), row.text(3))});
    }
    return open;
  }

  void remove() override { PreparedStore(context_).keep_only({}, nullptr); }

 private:
  std::string default_schema() override { return connection_.database(); }
  std::string database_identity() override { return connection_.database_identity(); }

  std::vector<TableEntry> list_tables() override {
    std::vector<TableEntry> entries;
    for (const DeclaredTable& table : read_tables(connection_)) {
      if (table.kind == "VIEW" || table.kind == "SEQUENCE") continue;
      entries.push_back({table_id(table.name), table.name, why_not_capturable(table)});
      names_[entries.back().id] = table.name;
    }
    return entries;
  }

  std::vector<Counter> upcoming_counters() override {
    const ResultRow settings =
        connection_
            .query("read a setting",
                   "SELECT @@global.auto_increment_increment, @@global.auto_increment_offset")
            .front();
    const auto step = static_cast<int64_t>(settings.number(0));
    const auto offset = static_cast<int64_t>(settings.number(1));
    std::vector<Counter> found = counters();
    for (Counter& counter : found) {
      counter.increment = step;
      counter.last -= ((counter.last - offset) % step + step) % step;
    }
    return found;
  }

  std::vector<Counter> counters() override {
    std::vector<Counter> found;
    for (const ResultRow& row : connection_.query("read the counters", kCounters)) {
      found.push_back({.table = {connection_.database(), row.text(0)},
                       .column = row.text(1),
                       .last = static_cast<int64_t>(std::min<uint64_t>(row.number(2), INT64_MAX))});
    }
    return found;
  }

  /// To follow statements from them on, they must be of an exact place in the log.
  TableFacts read_fresh_facts(ServerCharsets& charsets, const TableName& table) try {
    const std::string action = "read the definition of " + table.display();
    if (context_.ddl) {
      connection_.execute(action, "START TRANSACTION READ ONLY");
      connection_.query(action, fmt::format("SELECT 1 FROM {} LIMIT 0", quote_table(table)));
    }
    auto facts = read_facts(connection_, charsets, table);
    if (!facts) throw vanished();
    if (!context_.ddl) return std::move(*facts);
    facts->from = end_of_definitions();
    facts->is_pinned = true;
    connection_.execute(action, "COMMIT");
    return std::move(*facts);
  } catch (const ServerError& error) {
    if (!error.lacks_object()) throw;
    throw vanished();
  }

  TableDefinition describe(TableId table) override try {
    TableDefinition described = describe_table(connection_, name_of(table));
    TableSchema& schema = described.schema;
    schema.whole_old_rows =
        !schema.key.empty() && FactBook::keeps_old_rows(*context_.ledger, schema.name.name);
    return described;
  } catch (const ServerError& error) {
    if (!error.lacks_object()) throw;
    throw vanished();
  }

  static Error vanished() {
    return {"cannot read a table's definition", "the table was just dropped or renamed",
            "run the same command again", Retry::automatic};
  }

  TableName name_of(TableId table) {
    if (!names_.contains(table)) list_tables();
    if (!names_.contains(table)) throw vanished();
    return names_.at(table);
  }

  History history() { return {connection_, *context_.ledger}; }

  /// Their rows precede the stream, so they must be in the snapshot.
  void wait_for_prepared_transactions() try {
    const auto list = [&] {
      std::set<std::string> names;
      for (const ResultRow& row : connection_.query("list XA transactions", "XA RECOVER"))
        names.insert(row.text(3));
      return names;
    };
    std::set<std::string> open = list();
    for (int round = 1; !open.empty(); ++round) {
      if (round == 20)
        log::info(
            "waiting for prepared XA transactions on the source to end; XA RECOVER lists them");
      system_clock().sleep(100ms, connection_.stop());
      std::erase_if(open, [now = list()](const std::string& name) { return !now.contains(name); });
    }
  } catch (const ServerError& error) {
    // Without XA_RECOVER_ADMIN. Should one commit later, the stream says so.
    if (error.is_transient()) throw;
  }

  SourceContext context_;
  Connection connection_;
  std::map<TableId, TableName> names_;
};

}  // namespace

std::unique_ptr<Source> open_source(const DatabaseUrl& url, const SourceContext& context,
                                    std::stop_token stop) {
  return std::make_unique<MysqlSource>(url, context, std::move(stop));
}

}  // namespace strait::mysql
