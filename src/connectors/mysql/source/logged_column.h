#pragma once

#include "connectors/mysql/binlog/column_definition.h"
#include "connectors/mysql/catalog.h"

namespace strait::mysql {

/// The character set and collation that a table's text has unless a column names its own.
struct TextDefaults {
  std::string charset;
  std::string collation;  ///< Empty for the character set's own default.
};

/// The column that the catalog would show after a statement defined it so. Nullopt for a type whose
/// spelling only the server can resolve.
[[nodiscard]] std::optional<DeclaredColumn> declare_column(const std::string& name,
                                                           const ColumnDefinition& definition,
                                                           const TextDefaults& defaults,
                                                           Flavor flavor);

/// Without its default, which is not needed to take rows.
[[nodiscard]] std::string declaration_of(const DeclaredColumn& column);

/// The canonical value that a row gets when no statement gives it one; the inner nullopt is NULL.
/// Nullopt when only the server can tell.
[[nodiscard]] std::optional<std::optional<std::string>> implied_value(
    const DeclaredColumn& column, const ColumnDefinition& definition);

}  // namespace strait::mysql
