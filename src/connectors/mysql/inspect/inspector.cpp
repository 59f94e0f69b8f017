#include "connectors/mysql/inspect/inspector.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.h"
#include "connectors/mysql/address.h"
#include "connectors/mysql/canonical.h"
#include "connectors/mysql/inspect/log_state.h"
#include "connectors/mysql/inspect/selected.h"
#include "connectors/mysql/key_ranges.h"
#include "connectors/mysql/marks.h"
#include "connectors/mysql/sql.h"
#include "connectors/mysql/target/check.h"
#include "connectors/mysql/target/state.h"
#include "model/mark.h"

namespace strait::mysql {
namespace {

constexpr const char* kRepair = "repair a table";
constexpr const char* kRepairSettings = "SET foreign_key_checks = 0, @strait_apply = 1";

constexpr const char* kScriptPreamble =
    "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = "
    "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';\n";

class MysqlInspector final : public Inspector {
 public:
  MysqlInspector(const DatabaseUrl& url, const std::stop_token& stop)
      : connection_(url, stop), charsets_(url, stop) {
    connection_.execute("set up a session",
                        "SET lock_wait_timeout = 10, innodb_lock_wait_timeout = 10");
    // A user's predicate could call a function that writes.
    connection_.execute("set up a session", "SET SESSION TRANSACTION READ ONLY");
    connection_.allow_one_statement_only();
  }

  InspectorTraits traits() override {
    return {.dialect = connection_.dialect(),
            .database_identity = connection_.database_identity(),
            .default_schema = connection_.database(),
            .has_one_schema = true,
            .case_blind_names = true,
            .places_reads = can_place_reads(connection_)};
  }

  std::vector<ListedTable> list_tables() override {
    std::vector<ListedTable> tables;
    for (const DeclaredTable& table : read_tables(connection_)) {
      if (table.kind != "SEQUENCE")
        tables.push_back({table.name, table_id(table.name), table.kind == "VIEW"});
    }
    return tables;
  }

  InspectedTable describe(const TableName& name) override {
    // The catalog leaves out the columns that this user may not read, and this does not.
    connection_.query("read " + name.display(),
                      fmt::format("SELECT * FROM {} LIMIT 0", quote_table(name)));
    const std::vector<DeclaredColumn>& columns = columns_[name] = read_columns(connection_, name);
    const std::vector<DeclaredIndex> indexes = read_indexes(connection_, name);
    InspectedTable table{
        .name = name,
        .estimated_rows = read_table(connection_, name).value_or(DeclaredTable()).estimated_rows};
    for (const DeclaredColumn& column : columns) table.columns.push_back(inspect(column, indexes));
    for (const DeclaredIndex& index : indexes) {
      const auto never_null = [&](const std::string& part) {
        return !find_column(columns, part)->nullable;
      };
      if (index.primary ||
          (index.unique && index.whole_columns && std::ranges::all_of(index.columns, never_null))) {
        table.keys.push_back(index.columns);
      }
    }
    const bool has_primary = !indexes.empty() && indexes.front().primary;
    std::ranges::stable_sort(table.keys.begin() + (has_primary ? 1 : 0), table.keys.end(), {},
                             &std::vector<std::string>::size);
    for (const DeclaredForeignKey& key : read_foreign_keys(connection_, name))
      table.parents.push_back(key.parent);
    return table;
  }

  std::vector<std::string> split(const Selection& rows, size_t ranges) override {
    return cut_points(connection_, rows.table, select(rows).columns().at(0), ranges);
  }

  void scan(const Selection& rows, const KeyRange& range, bool /*with_versions*/,
            const RowSink& sink) override {
    const Selected selected = select(rows);
    read(rows, selected, in_range(selected.columns().at(0), range.from, range.below), sink);
  }

  void look_up(const Selection& rows, std::span<const Value> keys, const RowSink& sink) override {
    const Selected selected = select(rows);
    read(rows, selected, selected.among(keys), sink);
  }

  std::optional<std::string> maximum(const Selection& rows, const std::string& column) override {
    const Selected selected = select(rows);
    RowReader reader(rows.table, charsets_);
    reader.add(selected.column(column));
    const std::string name = quote_identifier(column);
    std::optional<std::string> largest;
    connection_.stream("read " + rows.table.display(),
                       fmt::format("SELECT {}{} ORDER BY {} DESC LIMIT 1", reader.select_list(),
                                   selected.from_where(name + " IS NOT NULL"), name),
                       [&](Row row) { largest = reader.convert(row)[0].bytes(); });
    return largest;
  }

  void scan_since(const Selection& rows, const std::string& column, const std::string& mark,
                  const RowSink& sink) override {
    const Selected selected = select(rows);
    read(rows, selected,
         fmt::format("{} OR {} <=> NULL", in_range(selected.column(column), mark, {}),
                     quote_identifier(column)),
         sink);
  }

  ReadPoint read_together(const std::function<void()>& reads) override {
    // Under the lock nothing changes, and starting a transaction would release it.
    const ReadPoint point = repairing_ ? ReadPoint() : begin_reading(connection_);
    reads();
    if (!repairing_) connection_.execute("end a read", "COMMIT");
    return point;
  }

  std::vector<Feed> feeds() override {
    std::vector<Feed> found;
    for (const auto& [pipeline, checkpoint] : read_checkpoints(unlocked())) {
      found.push_back({.name = pipeline,
                       .applied = checkpoint.resume,
                       .trail_id = checkpoint.trail_id,
                       .trail_sequence = checkpoint.trail_sequence,
                       .trail_offset = checkpoint.trail_offset});
    }
    return found;
  }

  std::map<TableId, std::string> table_states(const std::string& pipeline) override {
    return read_table_states(unlocked(), pipeline);
  }

  std::optional<FeedSource> find_feed(const Feed& feed) override {
    return feed.kind == Feed::Kind::strait ? mysql::find_feed(connection_, feed) : std::nullopt;
  }

  std::optional<std::vector<TableId>> tables_with_backlog(const Feed& feed) override {
    return mysql::tables_with_backlog(connection_, feed);
  }

  std::string render(const Selection& rows, const RowFix& fix) override {
    return select(rows).render(fix);
  }

  std::string script_preamble() override {
    return fmt::format("{}{};\nSTART TRANSACTION;", kScriptPreamble, kRepairSettings);
  }

  /// These servers have no lock that keeps out writers and lets in readers, but for their holder.
  void begin_repair(const TableName& table) override {
    connection_.execute(kRepair, "SET SESSION TRANSACTION READ WRITE");
    require_safe_to_write(connection_, table);
    may_warn_ = computes_values(read_columns(connection_, table), read_indexes(connection_, table));
    const bool marks = can_mark();
    connection_.execute(kRepair,
                        fmt::format("{}, autocommit = 0, lock_wait_timeout = 2", kRepairSettings));
    connection_.execute("lock " + table.display(),
                        fmt::format("LOCK TABLES {} WRITE{}", quote_table(table),
                                    marks ? fmt::format(", {} WRITE", kRepairMarkTable) : ""));
    repairing_ = true;
    if (!marks) return;
    connection_.execute(
        kRepair, insert_mark(kRepairMarkTable, repair_mark(parse_address(connection_.url()).user)));
    connection_.execute(kRepair, delete_mark(kRepairMarkTable));
  }

  std::optional<std::string> try_statements(std::span<const std::string> statements) override {
    connection_.execute(kRepair, "SAVEPOINT attempt");
    std::optional<std::string> failure;
    for (auto statement = statements.begin(); statement != statements.end() && !failure;
         ++statement)
      try {
        const Outcome outcome = connection_.execute(kRepair, *statement);
        if (outcome.rows != 1) failure = "a row changed before it could be repaired";
        if (outcome.warnings > 0 && !may_warn_)
          failure = "the server would alter a value; change the column's type";
      } catch (const ServerError& error) {
        if (error.is_transient() || error.lacks_privilege()) throw;
        failure = error.cause();
      }
    if (failure) connection_.execute(kRepair, "ROLLBACK TO attempt");
    return failure;
  }

  std::optional<std::string> commit_repair() override {
    end_repair("COMMIT");
    return std::nullopt;
  }

  void roll_back_repair() override { end_repair("ROLLBACK"); }

 private:
  InspectedColumn inspect(const DeclaredColumn& column,
                          std::span<const DeclaredIndex> indexes) const {
    InspectedColumn inspected{column.name, column.type.described, column.nullable,
                              column.generated};
    for (const DeclaredIndex& index : indexes) {
      inspected.constrained |= index.unique && (!index.whole_columns ||
                                                std::ranges::count(index.columns, column.name) > 0);
      if (index.columns.front() != column.name || !index.whole_columns || !can_cut_by(column))
        continue;
      inspected.index_order =
          inspected.type.logical == LogicalType::integer
              ? "integer"
              : fmt::format("{} {} {} {}", connection_.dialect(), connection_.server_version(),
                            column.type.spelling, column.collation);
    }
    return inspected;
  }

  Selected select(const Selection& rows) {
    auto& columns = columns_[rows.table];
    if (columns.empty()) columns = read_columns(connection_, rows.table);
    return {rows, columns};
  }

  void read(const Selection& rows, const Selected& selected, const std::string& condition,
            const RowSink& sink) {
    RowReader reader(rows.table, charsets_);
    for (const DeclaredColumn& column : selected.columns()) reader.add(column);
    connection_.stream("read " + rows.table.display(),
                       "SELECT " + reader.select_list() + selected.from_where(condition),
                       [&](Row row) { sink(reader.convert(row), {}); });
  }

  /// A session that has locked a table can read no other.
  Connection& unlocked() {
    if (!repairing_) return connection_;
    return beside_lock_ ? *beside_lock_
                        : beside_lock_.emplace(connection_.url(), connection_.stop());
  }

  /// Only where Strait applies changes can a capture be leaving out Strait's writes.
  bool can_mark() {
    if (can_mark_) return *can_mark_;
    can_mark_ = keeps_binary_log(connection_) && has_state_tables(connection_);
    try {
      if (*can_mark_ && !read_table(connection_, {connection_.database(), kRepairMarkTable}))
        connection_.execute(kRepair, fmt::format("CREATE TABLE IF NOT EXISTS {} LIKE {}",
                                                 kRepairMarkTable, kMarkTable));
    } catch (const ServerError& error) {
      if (!error.lacks_privilege()) throw;
      log::warn("without CREATE on the target, a capture there takes repairs for others' writes");
      can_mark_ = false;
    }
    return *can_mark_;
  }

  void end_repair(const char* how) {
    for (const char* statement : {how, "UNLOCK TABLES", "SET autocommit = 1"})
      connection_.execute(kRepair, statement);
    connection_.execute(kRepair, "SET SESSION TRANSACTION READ ONLY");
    repairing_ = false;
  }

  Connection connection_;
  std::optional<Connection> beside_lock_;
  ServerCharsets charsets_;
  std::map<TableName, std::vector<DeclaredColumn>> columns_;
  std::optional<bool> can_mark_;
  bool repairing_ = false;
  bool may_warn_ = false;
};

}  // namespace

std::unique_ptr<Inspector> open_inspector(const DatabaseUrl& url, const std::stop_token& stop) {
  return std::make_unique<MysqlInspector>(url, stop);
}

}  // namespace strait::mysql
