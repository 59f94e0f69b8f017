#pragma once

#include "connectors/mysql/catalog.h"
#include "engine/target.h"

namespace strait::mysql {

/// The SQL for the rows of one bound table. Methods throw for a value that it cannot express.
class RowSql {
 public:
  RowSql(Connection& connection, TableBinding binding);

  [[nodiscard]] const TableBinding& binding() const { return binding_; }
  [[nodiscard]] const DeclaredColumn& column(ColumnIndex index) const { return columns_[index]; }
  [[nodiscard]] const std::string& name(ColumnIndex index) const { return names_[index]; }
  [[nodiscard]] const std::string& table() const { return table_; }
  [[nodiscard]] std::span<const ColumnIndex> all_columns() const { return all_; }

  /// An INSERT of a whole row can clash only on the match columns, and runs no trigger.
  [[nodiscard]] bool can_upsert() const { return can_upsert_; }

  [[nodiscard]] bool computes_values() const { return computes_values_; }

  /// Up to and including VALUES.
  [[nodiscard]] std::string insert_head(std::span<const ColumnIndex> columns) const;

  void append_value(std::string& sql, ColumnIndex index, Value value) const;
  void append_tuple(std::string& sql, std::span<const ColumnIndex> columns, const Value* row) const;

  /// `a = 1 AND b = 2`, by the target's own equality.
  void append_equality(std::string& sql, std::span<const ColumnIndex> columns,
                       const Value* row) const;

  /// From WHERE on, to reach the one row that a change means.
  void append_match(std::string& sql, const Value* row) const;

  /// `, a = a` for each column that would otherwise take the time of the write.
  void append_holds(std::string& sql, std::span<const ColumnIndex> written) const;

 private:
  template <typename Append>
  void guarded(ColumnIndex index, const Append& append) const;

  TableBinding binding_;
  std::string table_;
  std::vector<DeclaredColumn> columns_;  ///< For each source column.
  std::vector<std::string> names_;
  std::vector<ColumnIndex> all_;
  bool can_upsert_ = false;
  bool computes_values_ = false;
};

}  // namespace strait::mysql
