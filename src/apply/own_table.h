#pragma once

#include <initializer_list>

#include "base/clock.h"
#include "engine/target.h"

namespace strait {

/// A table in which Strait keeps something of its own on a target.
class OwnTable {
 public:
  /// Creates it if it is missing, which may commit. The first `key_size` columns are its key.
  OwnTable(Target& target, const TableName& name, std::vector<Column> columns, size_t key_size);

  /// Whole rows, one after another. An update or remove finds each by its key.
  void write(RowSet::Kind kind, std::span<const Value> rows);

  /// The rows that have these values in one column.
  void find(ColumnIndex by, Value value, size_t limit, const std::function<void(Row)>& sink);

  [[nodiscard]] TableWriter& writer() { return *writer_; }
  [[nodiscard]] const std::string& quoted_name() const { return quoted_name_; }

 private:
  std::string quoted_name_;
  std::vector<ColumnIndex> all_columns_;
  size_t key_size_;
  std::unique_ptr<TableWriter> writer_;
};

[[nodiscard]] TableName own_table_name(const TargetTraits& traits, const std::string& name);

/// The first `key_size` columns are the key.
void create_own_table(Target& target, const TableName& name, std::vector<Column> columns,
                      size_t key_size);

/// Runs one statement of ours, and returns its first row. Each `?` takes one of `arguments`, and
/// `@1`, `@2`... stand for the `parts`, which are SQL and are not searched for either.
std::vector<SqlField> run_sql(SqlSession& session, std::string_view sql,
                              std::initializer_list<std::string> parts,
                              std::initializer_list<std::string_view> arguments = {});

/// Of the first field of such a row; 0 for NULL and for no row.
[[nodiscard]] int64_t number_in(const std::vector<SqlField>& row, size_t field = 0);

/// As a timestamp in UTC.
[[nodiscard]] std::string timestamp_text(UnixMicros time);

}  // namespace strait
