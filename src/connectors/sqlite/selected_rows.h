#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/sqlite/column_codec.h"
#include "connectors/sqlite/relation.h"
#include "engine/inspector.h"

namespace strait::sqlite {

/// A Selection joined to the catalog, and the SQL that reads and repairs it. Its arguments must
/// outlive it.
class SelectedRows {
 public:
  /// Throws for a missing column, and for a predicate that is not one whole condition.
  SelectedRows(Database& database, const Relation& relation, const Selection& selection);

  // These are as Inspector describes them.
  [[nodiscard]] std::vector<std::string> split(size_t ranges) const;
  void scan(const KeyRange& range, const Inspector::RowSink& sink) const;
  void look_up(std::span<const Value> keys, const Inspector::RowSink& sink) const;
  [[nodiscard]] std::optional<std::string> maximum(const std::string& column) const;
  void scan_since(const std::string& column, const std::string& mark,
                  const Inspector::RowSink& sink) const;
  [[nodiscard]] std::string render(const RowFix& fix) const;

 private:
  struct Column {
    size_t index = 0;  ///< In the relation.
    std::string name;
    std::string quoted;
    std::string comparable;  ///< `quoted`, under a collation that this connection has.
    ColumnCodec codec;
  };
  using Conditions = std::vector<std::string>;

  void check_predicate() const;

  /// The WHERE clause for these conditions and the predicate, or nothing.
  [[nodiscard]] std::string where(Conditions conditions) const;
  [[nodiscard]] Statement select(const std::string& results, Conditions conditions,
                                 std::string_view ending = {}) const;
  [[nodiscard]] std::string column_list() const;
  void pass_row(const Statement& row, const Inspector::RowSink& sink) const;

  [[nodiscard]] std::string bound_sql(const std::string& bound) const;
  [[nodiscard]] Conditions key_conditions(std::span<const Value> keys) const;
  [[nodiscard]] bool index_finds_key() const;

  [[nodiscard]] std::string written_sql(const Column& column, Value value) const;
  [[nodiscard]] std::string exact_match(const Column& column, const StoredValue& value) const;
  [[nodiscard]] std::string where_one_row(Row before) const;

  Database& database_;
  const Relation& relation_;
  const Selection& selection_;
  std::string table_;  ///< Quoted.
  std::vector<Column> columns_;
  mutable std::vector<Value> values_;
  mutable std::vector<std::string> scratch_;
};

/// Throws unless rows can be written to it one by one.
void require_repairable(const Relation& relation);

}  // namespace strait::sqlite
