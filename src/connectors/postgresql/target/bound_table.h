#pragma once

#include <string>
#include <vector>

#include "connectors/postgresql/target/catalog.h"
#include "model/value.h"

namespace strait::postgresql {

/// A target column as the destination of one source column.
struct BoundColumn : StoredColumn {
  std::string quoted_name;

  /// The type in which values travel as parameters: bytea, an integer type, or text to be cast.
  BuiltinType wire = kText;
};

/// A binding, with all that the target's catalog adds to it.
struct BoundTable {
  /// Reads the catalog.
  BoundTable(Connection& connection, TableBinding table_binding);

  /// The quoted names of these columns, between commas.
  [[nodiscard]] std::string names(std::span<const ColumnIndex> indexes) const;

  TableBinding binding;
  Relation relation;
  std::string action;                ///< Completes "cannot ...".
  std::vector<BoundColumn> columns;  ///< In source order.
};

}  // namespace strait::postgresql
