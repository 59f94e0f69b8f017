#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "model/position.h"
#include "model/schema.h"
#include "model/value.h"

namespace strait {

/// A share of a table's rows, in terms that only its connector reads.
using TablePart = std::string;

/// One connection that reads rows as of a Snapshot. A table that can no longer be read as of the
/// snapshot throws a transient Error. Not thread-safe.
class Scanner {
 public:
  /// Receives whole rows, one after another. The views last for the call.
  using RowSink = std::function<void(std::span<const Value> values)>;
  using NativeSink = std::function<void(std::string_view bytes, size_t rows)>;

  virtual ~Scanner() = default;

  /// Parts that hold each row once: enough to keep `workers` busy if the table is large.
  [[nodiscard]] virtual std::vector<TablePart> split(const TableSchema& table, size_t workers) = 0;

  /// The part's rows that meet a condition in the user's own SQL.
  [[nodiscard]] virtual TablePart narrowed(const TablePart& part, const std::string& condition) = 0;

  /// See Target::bulk_format.
  [[nodiscard]] virtual std::string bulk_format(const TableSchema& table) = 0;

  virtual void scan(const TableSchema& table, const TablePart& part, const RowSink& sink) = 0;

  virtual void scan_native(const TableSchema& table, const TablePart& part,
                           const NativeSink& sink) = 0;
};

/// A database frozen at one position for as long as this lives. Thread-safe.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  /// The snapshot holds exactly the transactions that commit before this.
  [[nodiscard]] virtual const Position& position() const = 0;

  /// No transaction in it has a higher CSN, and every later one does.
  [[nodiscard]] virtual uint64_t csn() const = 0;

  /// By which other programs can read it. Empty where the engine cannot share one.
  [[nodiscard]] virtual std::string exported_name() const { return {}; }

  [[nodiscard]] virtual std::unique_ptr<Scanner> scanner(const std::stop_token& stop) const = 0;
};

}  // namespace strait
