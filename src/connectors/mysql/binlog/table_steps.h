#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/binlog/column_definition.h"
#include "model/table_definition.h"

namespace strait::mysql {

/// One part of CREATE TABLE or ALTER TABLE that a target must have before the next row. What can
/// wait, such as a default or a new foreign key, is left for the catalog to tell.
struct TableStep {
  enum class Kind {
    add_column,
    drop_column,
    change_column,
    rename_column,
    add_index,
    drop_index,
    rename_index,
    drop_foreign_key,
    drop_constraint,  ///< A foreign key, a check or a unique index.
    default_charset,
    default_collation,
    unknown,  ///< It changes columns in some other way.
  };

  Kind kind = Kind::unknown;
  std::string name;
  std::string new_name;
  bool is_conditional = false;  ///< IF EXISTS, or IF NOT EXISTS.
  ColumnDefinition column;
  IndexDefinition index;  ///< Its `native` is only the list of its columns.
};

// Each takes the words that follow the table's name, in linear time.

[[nodiscard]] std::vector<TableStep> read_alter_steps(SqlLexer words);
[[nodiscard]] std::vector<TableStep> read_create_steps(SqlLexer words);

/// For CREATE INDEX.
[[nodiscard]] std::vector<TableStep> read_index_steps(SqlLexer words, std::string name,
                                                      bool is_unique);

}  // namespace strait::mysql
