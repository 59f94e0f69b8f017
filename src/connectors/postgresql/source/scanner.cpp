// Reads tables as of an exported snapshot, in ranges of pages.
//
// Each part has a transaction of its own, so that no lock of ours outlasts a part. Queries on the
// catalog see it as of the snapshot, but names in a statement resolve as of now, and TRUNCATE and
// table rewrites hide older rows from every snapshot. So a part first locks its table, then checks
// that the two views of it agree.

#include "connectors/postgresql/source/scanner.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "connectors/postgresql/columns.h"
#include "connectors/postgresql/source/copy_text.h"
#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

constexpr size_t kBufferSize = 256 << 10;
constexpr int64_t kSmallestPart = 4 << 20;
constexpr int64_t kLargestPart = 256 << 20;

/// Leaves the planner nothing but a range scan, in one process.
constexpr const char* kScanSettings = R"(
SET enable_seqscan = off; SET enable_indexonlyscan = off; SET max_parallel_workers_per_gather = 0)";

/// pg_partition_tree would give the partitions of now.
constexpr const char* kLeaves = R"(
WITH RECURSIVE tree (oid) AS (
  SELECT $1::oid
  UNION ALL
  SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid
  JOIN pg_class child ON child.oid = inhrelid WHERE relispartition AND NOT inhdetachpending)
SELECT c.oid, format('%I.%I', nspname, relname),
  pg_relation_size(c.oid) / current_setting('block_size')::int, pg_table_size(c.oid)
FROM tree JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind <> 'p' ORDER BY 4 DESC, 1)";

constexpr const char* kLeafIsUnchanged = R"(
SELECT FROM pg_class
WHERE oid = $1 AND oid = to_regclass($2) AND relfilenode = pg_relation_filenode(oid))";

/// The pages of one leaf from `first`, up to `end` or without end.
struct PageRange {
  Oid leaf = 0;
  std::string quoted_name;
  int64_t first = 0;
  int64_t end = 0;  ///< 0 for none.
  std::string predicate;

  [[nodiscard]] std::string condition() const {
    return fmt::format("ctid >= '({},0)'", first) +
           (end == 0 ? "" : fmt::format(" AND ctid < '({},0)'", end)) +
           (predicate.empty() ? "" : fmt::format(" AND ({}\n)", predicate));
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PageRange, leaf, quoted_name, first, end, predicate)

/// A multiple of `workers` where the size allows, so that they finish together.
int64_t count_parts(int64_t pages, int64_t bytes, int64_t workers) {
  const int64_t rounds = 1 + bytes / (kLargestPart * workers);
  return std::max<int64_t>(1, std::min({rounds * workers, bytes / kSmallestPart, pages}));
}

std::string action_on(const TableSchema& table) { return "read table " + table.name.display(); }

Error changed(const TableSchema& table, std::string_view how) {
  return {fmt::format("cannot copy {} as of the load's snapshot", table.name.display()),
          fmt::format("{} after the snapshot was taken", how),
          "run the same command again, which takes a new snapshot", Retry::automatic};
}

class PostgresScanner final : public Scanner {
 public:
  PostgresScanner(const DatabaseUrl& url, ExportedSnapshot snapshot, const std::stop_token& stop)
      : connection_(url, stop), snapshot_(std::move(snapshot)) {
    connection_.query("set up a session", kScanSettings);
  }

  std::vector<TablePart> split(const TableSchema& table, size_t workers) override {
    begin(table);
    std::vector<TablePart> parts;
    for (const auto& leaf :
         connection_.query_catalog(action_on(table), kLeaves, {std::to_string(table.id)})) {
      const int64_t pages = leaf.integer(2);
      const int64_t count = count_parts(pages, leaf.integer(3), static_cast<int64_t>(workers));
      for (int64_t i = 0; i < count; ++i) {
        const PageRange range{leaf.oid(0), leaf.text(1), pages * i / count,
                              i + 1 == count ? 0 : pages * (i + 1) / count};
        parts.push_back(nlohmann::json(range).dump());
      }
    }
    end(table);
    return parts;
  }

  TablePart narrowed(const TablePart& part, const std::string& condition) override {
    auto range = nlohmann::json::parse(part);
    range["predicate"] = condition;
    return range.dump();
  }

  std::string bulk_format(const TableSchema& table) override {
    if (attributes_of_ != table.id) {
      begin(table);
      end(table);
    }
    return postgresql::bulk_format(attributes_);
  }

  void scan(const TableSchema& table, const TablePart& part, const RowSink& sink) override {
    CopyTextDecoder decoder(table);
    begin(table);
    start_copy(table, part, false);
    gather(table, false, [&](size_t /*rows*/) { sink(decoder.decode(buffer_)); });
    end(table);
  }

  void scan_native(const TableSchema& table, const TablePart& part,
                   const NativeSink& sink) override {
    begin(table);
    const bool binary = copies_as_binary(attributes_);
    start_copy(table, part, binary);
    gather(table, binary, [&](size_t rows) { sink(buffer_, rows); });
    end(table);
  }

 private:
  /// Enters the snapshot, and requires that `table` has the columns that it had then.
  void begin(const TableSchema& table) {
    import_snapshot(table);
    if (attributes_of_ == table.id) return;
    attributes_of_.reset();
    attributes_ = read_attributes(connection_, static_cast<Oid>(table.id));
    std::erase_if(attributes_, [](const Attribute& attribute) { return attribute.generated; });
    const auto is_same = [](const Attribute& then, const Column& now) {
      return now == Column{static_cast<uint32_t>(then.number), then.name, then.type.described,
                           !then.not_null};
    };
    if (!std::ranges::equal(attributes_, table.columns, is_same)) {
      throw changed(table, "its columns changed");
    }
    attributes_of_ = table.id;
  }

  void end(const TableSchema& table) { connection_.query(action_on(table), "COMMIT"); }

  void import_snapshot(const TableSchema& table) {
    try {
      const Result imported = connection_.query(
          action_on(table), fmt::format("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "
                                        "SET TRANSACTION SNAPSHOT {}; SELECT pg_current_snapshot()",
                                        literal(snapshot_.name)));
      if (imported.front().text(0) == snapshot_.transactions) return;
    } catch (const ServerError& error) {
      if (error.is_transient()) throw;
    }
    throw changed(table, "the session that held the snapshot ended");
  }

  void start_copy(const TableSchema& table, const TablePart& part, bool binary) {
    const auto range = nlohmann::json::parse(part).get<PageRange>();
    std::vector<std::string> names;
    names.reserve(table.columns.size());
    for (const Column& column : table.columns) names.push_back(quote(column.name));
    const std::string select =
        fmt::format("SELECT {} FROM ONLY {}", fmt::join(names, ", "), range.quoted_name);
    lock_unchanged(table, range, select);
    connection_.start_copy_out(action_on(table),
                               fmt::format("COPY ({} WHERE {}) TO STDOUT (FORMAT {})", select,
                                           range.condition(), binary ? "binary" : "text"));
  }

  void lock_unchanged(const TableSchema& table, const PageRange& range, const std::string& select) {
    Result now;
    try {
      // The statement keeps its ACCESS SHARE lock until the transaction ends.
      now = connection_.query(action_on(table), select + " LIMIT 0");
    } catch (const ServerError& error) {
      const std::string& state = error.sqlstate();
      if (state != "42P01" && state != "3F000" && state != "42703") throw;
      throw changed(table, "it, or a part of it, was dropped or renamed");
    }
    if (connection_
            .query(action_on(table), kLeafIsUnchanged,
                   {std::to_string(range.leaf), range.quoted_name})
            .empty()) {
      throw changed(table, "it was truncated, rewritten or replaced");
    }
    const std::vector<Attribute> then =
        range.leaf == table.id ? attributes_ : read_attributes(connection_, range.leaf);
    for (int i = 0; i < PQnfields(now.get()); ++i) {
      const auto was = std::ranges::find(then, PQftablecol(now.get(), i), &Attribute::number);
      if (was == then.end() || was->name != table.columns[i].name ||
          was->type.base_oid != PQftype(now.get(), i)) {
        throw changed(table, "its columns changed");
      }
    }
  }

  /// Calls `deliver` with the number of rows whenever buffer_ has enough of them. The server sends
  /// a row a message; in binary, the first has a header in front and the last is a trailer.
  template <typename Deliver>
  void gather(const TableSchema& table, bool binary, Deliver deliver) {
    constexpr std::string_view kHeader("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", 19);
    constexpr std::string_view kTrailer = "\xff\xff";
    const std::string action = action_on(table);
    bool header_is_due = binary;
    size_t rows = 0;
    buffer_.clear();
    while (auto row = connection_.read_copy(action)) {
      if (std::exchange(header_is_due, false)) {
        if (!row->starts_with(kHeader)) throw MalformedBytes("COPY sent an unknown header");
        row->remove_prefix(kHeader.size());
      }
      if (binary && *row == kTrailer) continue;
      buffer_.append(*row);
      ++rows;
      if (buffer_.size() < kBufferSize) continue;
      deliver(std::exchange(rows, 0));
      buffer_.clear();
    }
    if (rows > 0) deliver(rows);
  }

  Connection connection_;
  ExportedSnapshot snapshot_;
  std::optional<TableId> attributes_of_;
  std::vector<Attribute> attributes_;  ///< As of the snapshot, without generated columns.
  std::string buffer_;
};

}  // namespace

std::unique_ptr<Scanner> open_scanner(const DatabaseUrl& url, ExportedSnapshot snapshot,
                                      const std::stop_token& stop) {
  return std::make_unique<PostgresScanner>(url, std::move(snapshot), stop);
}

}  // namespace strait::postgresql
