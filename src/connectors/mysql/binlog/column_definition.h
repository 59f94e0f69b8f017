#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/sql_lexer.h"

namespace strait::mysql {

/// What a statement says of a column after its name.
struct ColumnDefinition {
  std::string type;                    ///< In lower case; the catalog's name for a usual synonym.
  std::vector<std::string> arguments;  ///< Sizes or labels.
  bool is_unsigned = false;
  bool not_null = false;
  bool auto_increment = false;
  bool generated = false;

  /// Its default, if it has one, is the same for every row at every time.
  bool has_fixed_default = true;
};

/// Looks ahead to the end of the definition.
[[nodiscard]] ColumnDefinition read_column_definition(SqlLexer words);

}  // namespace strait::mysql
