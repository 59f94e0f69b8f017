#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>

#include "mapping/expression/datum.h"
#include "mapping/expression/expr.h"
#include "mapping/expression/frame.h"

namespace strait {

using Evaluator = std::function<Datum(Frame&)>;

/// What an expression depends on.
struct Dependencies {
  std::set<ColumnIndex> columns;
  bool old_row = false;
  bool range = false;
  bool statistics = false;
  bool tests_presence = false;
  /// The first thing that keeps it from following from the source's row alone, or empty.
  std::string unreproducible;

  void add(const Dependencies& other);
};

/// Turns expressions into closures for one version of one table. Throws BadExpression.
class Compiler {
 public:
  /// Without a table, every name is accepted and the result must not be run.
  explicit Compiler(const TableSchema* table, std::span<const std::string> lookup_names = {})
      : table_(table), lookup_names_(lookup_names) {}

  [[nodiscard]] Evaluator compile(const Expr& expr);
  [[nodiscard]] std::vector<Evaluator> compile_all(std::span<const Expr> exprs);

  // For the functions that compile their own arguments.

  /// Reads a column from one of the frame's images.
  [[nodiscard]] Evaluator column(const Expr& name, Value* Frame::*image);
  [[nodiscard]] Evaluator lookup_result(const Expr& name);
  [[nodiscard]] const TableSchema* table() const { return table_; }
  void mark_unreproducible(std::string why);

  /// Whether the call's result goes straight to a column with a time zone. Local time would be
  /// ambiguous for an hour each year.
  [[nodiscard]] bool wants_instant(const Expr& call) const {
    return whole == &call && destination && destination->logical == LogicalType::instant;
  }

  Dependencies dependencies;
  // The column that takes the result, and the expression that gives it.
  std::optional<ColumnType> destination;
  const Expr* whole = nullptr;

  /// What @RANGE hashes when it names no column. Nullopt for the table's key.
  std::optional<std::vector<ColumnIndex>> range_key;

 private:
  const TableSchema* table_;
  std::span<const std::string> lookup_names_;
};

/// Exact first, then, unless `quoted`, whatever the letter case.
[[nodiscard]] std::optional<size_t> find_name(std::span<const std::string_view> names,
                                              std::string_view name, bool quoted);

template <typename Columns>
[[nodiscard]] std::vector<std::string_view> names_of(const Columns& columns) {
  std::vector<std::string_view> names;
  names.reserve(columns.size());
  for (const auto& column : columns) names.emplace_back(column.name);
  return names;
}

/// `; did you mean NAME?`, or nothing.
[[nodiscard]] std::string suggestion(std::string_view word,
                                     std::span<const std::string_view> known);

}  // namespace strait
