#pragma once

#include <string>
#include <vector>

#include "connectors/sqlite/catalog.h"
#include "connectors/sqlite/database.h"
#include "engine/target.h"

namespace strait::sqlite {

/// Runs one prepared statement for each row: without a network, sets have no round trips to save.
class Writer final : public TableWriter {
 public:
  Writer(Database& database, TableBinding binding);

  void write(const RowSet& set) override;
  void find(const RowSearch& search, const std::function<void(Row)>& sink) override;

  void lock(std::span<const RowChange> rows, std::span<const ColumnIndex> wanted,
            const std::function<void(Row)>& sink) override;

  /// Inserts whole rows that follow one another.
  void insert_rows(std::span<const Value> values);

 private:
  /// How one source column is stored.
  struct Route {
    LogicalType type;
    Affinity affinity;
    bool is_rowid;
  };

  /// Its parameters are `columns`, then the binding's match columns.
  struct Prepared {
    RowSet::Kind kind;
    std::vector<ColumnIndex> columns;
    Statement statement;
  };

  Statement& statement_for(RowSet::Kind kind, std::span<const ColumnIndex> columns);
  [[nodiscard]] std::string sql_for(RowSet::Kind kind, std::span<const ColumnIndex> columns) const;
  [[nodiscard]] std::string match_condition(size_t first_parameter) const;
  [[nodiscard]] std::string single_row_condition(size_t first_parameter) const;

  void bind(Statement& statement, int parameter, ColumnIndex column, const Value& value) const;
  void bind_written(Statement& statement, std::span<const ColumnIndex> columns,
                    const Value* row) const;
  void bind_match(Statement& statement, size_t written_count, const Value* row) const;

  Database& database_;
  TableBinding binding_;
  std::vector<Route> routes_;
  std::vector<ColumnIndex> all_columns_;
  std::vector<std::string> row_identity_;
  std::vector<Prepared> cache_;  ///< The most recently used comes first.
};

}  // namespace strait::sqlite
