#include "connectors/mysql/source/scanner.h"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/mysql/canonical.h"
#include "connectors/mysql/key_ranges.h"
#include "connectors/mysql/source/definition.h"
#include "connectors/mysql/sql.h"

namespace strait::mysql {
namespace {

constexpr uint64_t kFewestRowsInPart = 50'000;
constexpr size_t kPartsForEachWorker = 4;
constexpr size_t kBatchSize = 64 << 10;

/// Gathers rows, which the connection shows only one at a time.
class RowBatch {
 public:
  explicit RowBatch(const Scanner::RowSink& sink) : sink_(sink) { bytes_.reserve(kBatchSize); }

  void add(Row row) {
    size_t size = 0;
    for (const Value& value : row) size += value.bytes().size() + 1;
    if (used_ + size > kBatchSize) flush();
    if (size > kBatchSize) return sink_(row);
    used_ += size;
    for (const Value& value : row) {
      const char* copy = bytes_.data() + bytes_.size();
      bytes_ += value.bytes();
      values_.push_back(value.has_bytes() ? Value({copy, value.bytes().size()}) : value);
    }
  }

  void flush() {
    if (!values_.empty()) sink_(values_);
    values_.clear();
    bytes_.clear();
    used_ = 0;
  }

 private:
  const Scanner::RowSink& sink_;
  std::string bytes_;  ///< Never grows past what was reserved, so that views of it last.
  std::vector<Value> values_;
  size_t used_ = 0;
};

/// A part is a condition on the first column of the key.
class MysqlScanner final : public Scanner {
 public:
  MysqlScanner(const DatabaseUrl& url, BorrowSession borrow, const std::stop_token& stop)
      : borrow_(std::move(borrow)), charsets_(url, stop) {}

  std::vector<TablePart> split(const TableSchema& table, size_t workers) override {
    const auto session = borrow_();
    const std::vector<DeclaredColumn> columns = hold(*session, table);
    const uint64_t rows = read_table(*session, table.name).value_or(DeclaredTable()).estimated_rows;
    if (table.key.empty() || workers < 2) return {"true"};
    const DeclaredColumn& first = *find_column(columns, table.columns[table.key[0]].name);
    const size_t wanted = std::min(rows / kFewestRowsInPart, workers * kPartsForEachWorker);
    std::vector<TablePart> parts;
    std::optional<std::string> from;
    for (const std::string& point : cut_points(*session, table.name, first, wanted)) {
      parts.push_back(in_range(first, from, point));
      from = point;
    }
    parts.push_back(in_range(first, from, std::nullopt));
    return parts;
  }

  TablePart narrowed(const TablePart& part, const std::string& condition) override {
    return fmt::format("({}) AND ({}\n)", part, condition);
  }

  std::string bulk_format(const TableSchema& /*table*/) override { return {}; }

  void scan(const TableSchema& table, const TablePart& part, const RowSink& sink) override {
    const auto session = borrow_();
    RowReader reader(table.name, charsets_);
    for (const DeclaredColumn& column : hold(*session, table)) {
      if (!column.generated) reader.add(column);
    }
    RowBatch batch(sink);
    session->stream("read " + table.name.display(),
                    fmt::format("SELECT {} FROM {} WHERE {}", reader.select_list(),
                                quote_table(table.name), part),
                    [&](Row row) { batch.add(reader.convert(row)); });
    batch.flush();
  }

  void scan_native(const TableSchema& /*table*/, const TablePart& /*part*/,
                   const NativeSink& /*sink*/) override {
    ensure(false, "only a scanner with a bulk format is asked for it");
  }

 private:
  /// Keeps the table's definition as it is until the snapshot ends. The server itself refuses to
  /// read a table that was rebuilt or truncated since the snapshot began.
  static std::vector<DeclaredColumn> hold(Connection& session, const TableSchema& table) try {
    session.query("read " + table.name.display(),
                  fmt::format("SELECT 1 FROM {} LIMIT 1", quote_table(table.name)));
    std::vector<DeclaredColumn> columns = read_columns(session, table.name);
    if (schema_of(table.name, columns, {}).columns != table.columns) {
      throw Error("cannot read " + table.name.display(), "its columns changed as the load began",
                  "avoid ALTER on a table while it is being loaded", Retry::automatic);
    }
    return columns;
  } catch (const ServerError& error) {
    if (!error.lacks_object()) throw;
    throw Error(error.failure(), "it was dropped or renamed as the load began",
                "run the same command again", Retry::automatic);
  }

  BorrowSession borrow_;
  ServerCharsets charsets_;
};

}  // namespace

std::unique_ptr<Scanner> open_scanner(const DatabaseUrl& url, BorrowSession borrow,
                                      const std::stop_token& stop) {
  return std::make_unique<MysqlScanner>(url, std::move(borrow), stop);
}

}  // namespace strait::mysql
