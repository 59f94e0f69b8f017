#include "connectors/postgresql/inspect/inspector.h"

#include <map>

#include "base/bytes.h"
#include "connectors/postgresql/inspect/feeds.h"
#include "connectors/postgresql/inspect/look_up.h"
#include "connectors/postgresql/inspect/raw.h"
#include "connectors/postgresql/inspect/read_point.h"
#include "connectors/postgresql/inspect/repair.h"
#include "connectors/postgresql/inspect/statements.h"
#include "connectors/postgresql/inspect/values.h"

namespace strait::postgresql {
namespace {

constexpr const char* kBeginReading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
constexpr size_t kMaxKnownTables = 256;

/// The general remedies are for replication. These are for a read.
[[noreturn]] void rethrow_for_read(const ServerError& error, const Selection& rows) {
  const std::string& code = error.sqlstate();
  if (code == "42501") {
    throw Error(error.failure(), error.cause(),
                "grant USAGE on its schema and SELECT on it, and BYPASSRLS if it has row security; "
                "or leave it out with --exclude");
  }
  const bool about_the_statement = code.starts_with("42") || code.starts_with("22") ||
                                   code.starts_with("25") || code.starts_with("0A");
  if (!about_the_statement || rows.predicate.empty()) throw error;
  throw Error(error.failure(), error.cause(),
              "check the row condition, which must be one SQL expression that only reads");
}

class PostgresInspector final : public Inspector {
 public:
  PostgresInspector(const DatabaseUrl& url, std::stop_token stop)
      : connection_(url, std::move(stop)), repair_(connection_) {
    // The caller reads in parallel. Workers would only pass their rows through one more process.
    connection_.query("set up a session", "SET max_parallel_workers_per_gather = 0");
  }

  InspectorTraits traits() override {
    return {.dialect = "postgresql",
            .database_identity = connection_.database_identity(),
            .default_schema = connection_.default_schema()};
  }

  std::vector<ListedTable> list_tables() override { return list_relations(connection_); }

  InspectedTable describe(const TableName& table) override {
    tables_.erase(table);
    return known(table).described;
  }

  std::vector<std::string> split(const Selection& rows, size_t ranges) override {
    std::vector<std::string> bounds;
    read(rows, [&](RowQuery& query) { bounds = query.split(ranges); });
    return bounds;
  }

  void scan(const Selection& rows, const KeyRange& range, bool with_versions,
            const RowSink& sink) override {
    read(rows,
         [&](RowQuery& query) { query.scan(conditions_for(query, range), with_versions, sink); });
  }

  void look_up(const Selection& rows, std::span<const Value> keys, const RowSink& sink) override {
    if (!keys.empty()) read(rows, [&](RowQuery& query) { look_up_rows(query, keys, sink); });
  }

  std::optional<std::string> maximum(const Selection& rows, const std::string& column) override {
    std::optional<std::string> largest;
    read(rows, [&](RowQuery& query) { largest = query.maximum(query.add_column(column)); });
    return largest;
  }

  void scan_since(const Selection& rows, const std::string& column, const std::string& mark,
                  const RowSink& sink) override {
    read(rows, [&](RowQuery& query) {
      const size_t place = query.add_column(column);
      const std::string name = RowQuery::name(place);
      const std::string since = is_ordered(query.column(place), name, ">=", mark);
      const bool never_null = query.column(place).attribute.not_null;
      query.scan({never_null ? since : "(" + since + " OR " + name + " IS NULL)"}, false, sink);
    });
  }

  ReadPoint read_together(const std::function<void()>& reads) override {
    if (in_transaction()) {
      reads();
      return {};
    }
    subscriptions_before_snapshot_ = read_subscriptions(connection_);
    // Repair keeps the target locked meanwhile, so it must not queue behind DDL for long.
    connection_.query("take a snapshot",
                      kBeginReading + std::string("; SET LOCAL lock_timeout = '10s'"));
    ReadPoint point = current_read_point(connection_);
    reads();
    connection_.query("end a snapshot", "COMMIT");
    subscriptions_before_snapshot_.reset();
    return point;
  }

  std::string raw_format(const Selection& rows) override {
    return raw_format_of({connection_, known(rows.table), rows});
  }

  void scan_raw(const Selection& rows, const KeyRange& range, const RawSink& sink) override {
    read(rows, [&](RowQuery& query) { scan_raw_rows(query, range, sink); });
  }

  bool prefers_digests(const Selection& rows) override {
    bool faster = false;
    read(rows, [&](RowQuery& query) { faster = digests_are_faster(query); });
    return faster;
  }

  std::vector<std::string> digests(const Selection& rows, const KeyRange& range,
                                   size_t buckets) override {
    std::vector<std::string> sums;
    read(rows, [&](RowQuery& query) { sums = digest_rows(query, range, buckets); });
    return sums;
  }

  std::map<TableId, std::string> table_states(const std::string& pipeline) override {
    return read_table_states(connection_, pipeline);
  }

  std::vector<Feed> feeds() override {
    std::vector<Feed> all = read_pipelines(connection_);
    const std::vector<Feed> native = subscriptions_before_snapshot_
                                         ? *subscriptions_before_snapshot_
                                         : read_subscriptions(connection_);
    all.insert(all.end(), native.begin(), native.end());
    return all;
  }

  std::optional<FeedSource> find_feed(const Feed& feed) override {
    return find_slot(connection_, feed);
  }

  std::vector<FedTable> fed_tables(const Feed& feed) override {
    return read_published_tables(connection_, feed);
  }

  void flush_log() override {
    outside_transaction([](Connection& connection) { flush_server_log(connection); });
  }

  std::optional<std::vector<TableId>> tables_with_backlog(const Feed& feed) override {
    std::optional<std::vector<TableId>> tables;
    outside_transaction([&](Connection& connection) { tables = peek_backlog(connection, feed); });
    return tables;
  }

  std::string render(const Selection& rows, const RowFix& fix) override {
    return render_fix(known(rows.table), rows, fix);
  }

  std::string script_preamble() override { return repair_.script_preamble(); }
  void begin_repair(const TableName& table) override { repair_.begin(known(table)); }

  std::optional<std::string> try_statements(std::span<const std::string> statements) override {
    return repair_.try_statements(statements);
  }

  std::optional<std::string> commit_repair() override { return repair_.commit(); }
  void roll_back_repair() override { repair_.roll_back(); }

 private:
  [[nodiscard]] bool in_transaction() const {
    return PQtransactionStatus(connection_.raw()) != PQTRANS_IDLE;
  }

  const KnownTable& known(const TableName& name) {
    if (const auto found = tables_.find(name); found != tables_.end()) return found->second;
    if (tables_.size() >= kMaxKnownTables) tables_.clear();
    return tables_.emplace(name, read_known_table(connection_, name)).first->second;
  }

  /// Runs `work` in a read-only transaction, unless there is a transaction already.
  void read(const Selection& rows, const std::function<void(RowQuery&)>& work) {
    RowQuery query(connection_, known(rows.table), rows);
    const bool own_transaction = !in_transaction();
    try {
      if (own_transaction) connection_.query(query.action(), kBeginReading);
      work(query);
      if (own_transaction) connection_.query(query.action(), "COMMIT");
    } catch (const ServerError& error) {
      rethrow_for_read(error, rows);
    } catch (const MalformedBytes& error) {
      throw Error("cannot " + query.action(), error.what(),
                  "run the same command again once the table's columns have stopped changing");
    }
  }

  void outside_transaction(const std::function<void(Connection&)>& work) {
    if (!in_transaction()) return work(connection_);
    Connection another(connection_.url(), connection_.stop());
    work(another);
  }

  Connection connection_;
  RepairSession repair_;
  std::map<TableName, KnownTable> tables_;
  std::optional<std::vector<Feed>> subscriptions_before_snapshot_;  ///< Within read_together.
};

}  // namespace

std::unique_ptr<Inspector> open_inspector(const DatabaseUrl& url, std::stop_token stop) {
  return std::make_unique<PostgresInspector>(url, std::move(stop));
}

}  // namespace strait::postgresql
