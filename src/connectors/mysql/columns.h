#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "model/schema.h"

namespace strait::mysql {

/// A column as information_schema has it.
struct DeclaredColumn {
  std::string name;
  std::string data_type;    ///< As `varchar`, in lower case; `json` also for MariaDB's alias.
  std::string column_type;  ///< As `int unsigned` or `enum('a','b')`.
  std::string charset;      ///< Empty unless it holds text.
  std::string collation;
  bool is_unsigned = false;
  uint64_t max_bytes = 0;           ///< Of a string.
  std::vector<std::string> labels;  ///< Of an ENUM or SET, in order.

  bool nullable = true;
  bool has_default = false;  ///< Or is AUTO_INCREMENT.
  bool auto_increment = false;
  bool updates_itself = false;  ///< ON UPDATE CURRENT_TIMESTAMP.
  bool generated = false;
  bool invisible = false;

  /// Its `native` is `column_type` without display widths, and for text ` CHARACTER SET x`.
  ColumnType type;
};

/// The table's columns in order, invisible ones too; none when there is no such table.
[[nodiscard]] std::vector<DeclaredColumn> read_columns(Connection& connection,
                                                       const TableName& table);

struct DeclaredIndex {
  std::string name;
  bool primary = false;
  bool unique = false;
  std::vector<std::string> columns;  ///< An expression is an empty name.
  bool whole_columns = true;         ///< An ordinary index, with no prefix and no expression.
};

/// The primary key first.
[[nodiscard]] std::vector<DeclaredIndex> read_indexes(Connection& connection,
                                                      const TableName& table);

struct DeclaredForeignKey {
  std::string name;
  TableName child;
  std::vector<std::string> columns;
  TableName parent;
  std::vector<std::string> parent_columns;
  std::string on_delete;  ///< As `CASCADE` or `SET NULL`.
  std::string on_update;
};

[[nodiscard]] std::vector<DeclaredForeignKey> read_foreign_keys(Connection& connection,
                                                                const TableName& table);

/// Stands for the number that the engine does not give its tables.
[[nodiscard]] TableId table_id(const TableName& table);

}  // namespace strait::mysql
