#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/table_definition.h"

namespace strait {

/// The operations that a schema change is made of, and that DDL parameters choose among.
enum class DdlOperation : uint8_t {
  create_table,
  alter_table,
  rename_table,
  drop_table,
  create_index,
  drop_index,
};

/// What DDL did to one table, in no engine's terms.
struct SchemaChange {
  std::optional<TableDefinition> before;  ///< Nullopt for a table that capture has not known.
  std::optional<TableDefinition> after;   ///< Nullopt for one that is gone.

  // A rename may give a table another id, or the id 0 when capture follows it no further.

  /// The earlier names of columns, by their new ones.
  std::map<std::string, std::string> renamed;

  /// New columns that have the name of one that was dropped.
  std::set<std::string> replaced;

  /// What the rows that were there have in each new column, unless that is NULL.
  std::map<std::string, std::string> fills;

  /// How the table got rows or values that the log does not show.
  std::optional<std::string> unlogged;

  std::set<DdlOperation> left_out;  ///< By the Extract's parameters.
  bool rows_are_elsewhere = false;  ///< Another trail of the Extract has them.

  /// As it was before, or else as it is new.
  [[nodiscard]] const TableSchema& table() const { return (before ? before : after)->schema; }

  /// The column that one of `after` was before, or null for a new one.
  [[nodiscard]] const Column* origin_of(const Column& column) const;

  /// The columns of `before` that are no more.
  [[nodiscard]] std::vector<const Column*> dropped_columns() const;

  /// Equal definitions do not prove it: a column may give way to one that is declared just like it.
  [[nodiscard]] bool changes_nothing() const {
    return before == after && renamed.empty() && replaced.empty() && !unlogged;
  }

  [[nodiscard]] bool renames_table() const {
    return before && after && before->schema.name != after->schema.name;
  }

  /// As `add column c (integer), drop index i`. Never has a value.
  [[nodiscard]] std::string summary() const;
};

/// The change between two definitions of a table, going by the ids of columns where they have them.
[[nodiscard]] SchemaChange change_between(TableDefinition before, TableDefinition after);

/// Whether a column whose type went from one to the other, by the engine's own conversion, must
/// still have the same values.
[[nodiscard]] bool keeps_values(const ColumnType& before, const ColumnType& after);

[[nodiscard]] std::string serialize_change(const SchemaChange& change);

/// Throws MalformedBytes.
[[nodiscard]] SchemaChange parse_change(std::string_view json);

/// A sequence, or the auto-increment counter of a column.
struct Counter {
  TableName sequence;  ///< Empty where the engine does not name it.
  TableName table;     ///< Empty for a sequence that belongs to no column.
  std::string column;
  int64_t last = 0;  ///< The furthest value that it has given out.
  int64_t increment = 1;

  [[nodiscard]] std::string display() const;

  bool operator==(const Counter&) const = default;
};

[[nodiscard]] std::string serialize_counter(const Counter& counter);

/// Throws MalformedBytes.
[[nodiscard]] Counter parse_counter(std::string_view json);

}  // namespace strait
