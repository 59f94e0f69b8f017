#pragma once

#include "connectors/mysql/binlog/column_definition.h"
#include "connectors/mysql/catalog.h"

namespace strait::mysql {

/// What MODIFY or CHANGE does to a column. The log has none of the rows that it rewrites.
enum class Redefinition {
  restates,      ///< At most its default, comment, collation or place changes.
  keeps_values,  ///< Each value stays as it is, or the statement would have failed.
  may_alter_values,
};

[[nodiscard]] Redefinition judge_redefinition(const DeclaredColumn& before,
                                              const ColumnDefinition& after, bool is_strict);

/// Whether the server puts values in place of NULL when the column becomes NOT NULL.
[[nodiscard]] bool fills_nulls(const DeclaredColumn& column, bool is_strict);

}  // namespace strait::mysql
