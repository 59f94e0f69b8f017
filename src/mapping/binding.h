#pragma once

#include "engine/target.h"

namespace strait {

class RowMapper;

/// Where a source table goes by default: the default schema maps to the default schema, and others
/// keep their name, or become a prefix on a target without schemas.
[[nodiscard]] TableName default_target_name(const TableName& source,
                                            const std::string& source_default_schema,
                                            const TargetTraits& target);

/// Null when there is none.
[[nodiscard]] const TargetColumn* find_column(const TargetTable& table, const std::string& name);

/// Joins the columns by name, or throws when the target could not take the source's rows unaltered.
[[nodiscard]] TableBinding bind_table(Target& target, SchemaRef source, TargetTable table);

/// Likewise for the columns that a rule gives, which was compiled for `table`.
[[nodiscard]] TableBinding bind_mapped(Target& target, const RowMapper& mapper, TargetTable table);

[[nodiscard]] Error table_is_gone(const TableSchema& source, const TableName& name);

/// Whether the two versions have the same columns with the same types, in any order.
[[nodiscard]] bool same_columns(const TableSchema& a, const TableSchema& b);

/// Throws unless the target table was given the change of columns that took `before` to `after`.
void require_mirrored_change(Target& target, const TableSchema& before, const TableSchema& after,
                             const TableName& name);

}  // namespace strait
