#pragma once

#include <libpq-fe.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace strait::postgresql {

/// One row of a Result in text format, which must outlive it.
class ResultRow {
 public:
  ResultRow(const PGresult* result, int row) : result_(result), row_(row) {}

  [[nodiscard]] bool is_null(int column) const { return PQgetisnull(result_, row_, column) != 0; }

  /// Empty for NULL.
  [[nodiscard]] std::string text(int column) const { return PQgetvalue(result_, row_, column); }

  /// False for NULL.
  [[nodiscard]] bool flag(int column) const { return *PQgetvalue(result_, row_, column) == 't'; }

  /// 0 for NULL.
  [[nodiscard]] int64_t integer(int column) const;
  [[nodiscard]] Oid oid(int column) const { return static_cast<Oid>(integer(column)); }

  /// A column that holds a JSON array of strings, as from json_agg. Empty for NULL.
  [[nodiscard]] std::vector<std::string> strings(int column) const;

  // A row is its own iterator.
  const ResultRow& operator*() const { return *this; }
  void operator++() { ++row_; }
  bool operator==(const ResultRow&) const = default;

 private:
  const PGresult* result_;
  int row_;
};

/// The server's answer to one statement, or none.
class Result {
 public:
  explicit Result(PGresult* result = nullptr) : result_(result, PQclear) {}

  explicit operator bool() const { return result_ != nullptr; }
  [[nodiscard]] const PGresult* get() const { return result_.get(); }
  [[nodiscard]] ExecStatusType status() const { return PQresultStatus(get()); }

  [[nodiscard]] int size() const { return PQntuples(get()); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] ResultRow begin() const { return {get(), 0}; }
  [[nodiscard]] ResultRow end() const { return {get(), size()}; }

  /// The first row, which must exist.
  [[nodiscard]] ResultRow front() const;

  /// The rows that the statement changed or copied.
  [[nodiscard]] uint64_t affected() const;

 private:
  std::unique_ptr<PGresult, decltype(&PQclear)> result_;
};

}  // namespace strait::postgresql
