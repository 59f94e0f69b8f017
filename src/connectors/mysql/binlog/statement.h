#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/binlog/table_steps.h"
#include "model/schema.h"

namespace strait::mysql {

/// What a statement that the log has only as text does to one table.
struct TableEffect {
  enum class Kind {
    empties,
    alters,    ///< Leaves its rows, but for what the columns listed here make of them.
    diverges,  ///< Changes its rows in a way that the log does not show, or may.
    creates,
  };

  Kind kind = Kind::alters;
  TableName table;  ///< Without a name, every table of the database.
  std::string how;  ///< For `diverges`; completes "on the source ...".

  /// Each time that one is added, dropped or renamed. Columns are named in lower case.
  std::vector<std::string> columns;
  std::vector<std::string> defaults;  ///< Columns whose default alone changes.
  std::vector<std::pair<std::string, ColumnDefinition>> redefinitions;  ///< By their old names.
  std::vector<std::string> new_primary_key;
  std::vector<std::string> dropped_constraints;
  bool is_strict = true;  ///< It ran with a strict sql_mode.
  bool adds_cascades = false;

  // For following the change, and not just noticing it.
  std::vector<TableStep> steps;
  std::optional<TableName> new_name;
  std::optional<TableName> like;  ///< The table whose definition a new one copies.
  bool drops = false;
  bool takes_name = false;  ///< It only restates a rename, for the new name.
  bool may_exist = false;   ///< CREATE TABLE IF NOT EXISTS.
  bool is_capturable = true;
};

struct StatementEffects {
  std::vector<TableEffect> tables;

  /// It writes rows. `tables` then has every name in it that could be a table's, and says nothing
  /// of what views, triggers and functions do.
  bool writes_rows = false;
};

/// Reads a statement in UTF-8, run with `database` as the default. Takes any text, in linear time.
[[nodiscard]] StatementEffects read_statement(std::string_view text, uint64_t sql_mode,
                                              const std::string& database);

}  // namespace strait::mysql
