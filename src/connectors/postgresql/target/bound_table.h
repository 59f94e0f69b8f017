#pragma once

#include <string>
#include <vector>

#include "connectors/postgresql/target/catalog.h"
#include "connectors/postgresql/target/fit.h"
#include "model/value.h"

namespace strait::postgresql {

/// A target column as the destination of one source column.
struct BoundColumn : StoredColumn {
  std::string quoted_name;
  ValueGuard guard;

  /// The type in which values travel as parameters: bytea, an integer type, or text to be cast.
  BuiltinType wire = kText;
};

/// A binding, with all that the target's catalog adds to it.
struct BoundTable {
  /// Reads the catalog.
  BoundTable(Connection& connection, TableBinding table_binding);

  /// Throws if the column would alter the value.
  void require_fit(size_t column, const Value& value) const {
    if (!value.has_bytes()) return;
    if (const char* why = columns[column].guard.objection(value.bytes())) {
      throw value_does_not_fit(binding, column, why);
    }
  }

  /// The quoted names of these columns, between commas.
  [[nodiscard]] std::string names(std::span<const ColumnIndex> indexes) const;

  TableBinding binding;
  Relation relation;
  std::string action;                ///< Completes "cannot ...".
  std::vector<BoundColumn> columns;  ///< In source order.
};

}  // namespace strait::postgresql
