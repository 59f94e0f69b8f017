#pragma once

#include <optional>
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

  bool says_not_null = false;
  bool is_primary = false;
  bool is_unique = false;
  bool has_default = false;            ///< Other than NULL.
  std::optional<std::string> literal;  ///< That default, when it is one plain number or string.
  bool literal_is_string = false;
  std::string charset;    ///< In lower case; empty when it names none.
  std::string collation;  ///< Likewise; `binary` for the character set's own.
};

/// Looks ahead to the end of the definition.
[[nodiscard]] ColumnDefinition read_column_definition(SqlLexer words);

}  // namespace strait::mysql
