#pragma once

#include <vector>

#include "connectors/postgresql/target/catalog.h"
#include "engine/inspector.h"

namespace strait::postgresql {

/// A table or view, with all that the statements of compare and repair depend on.
struct KnownTable {
  Relation relation;
  std::vector<StoredColumn> columns;
  InspectedTable described;

  /// The sets of columns that at no moment hold the same values in two rows, unless NULL.
  std::vector<std::vector<std::string>> unique_sets;

  uint64_t pages = 0;
  bool has_versions = false;  ///< Its rows have an xmin, and our role may read it.

  /// Throws when there is no such column.
  [[nodiscard]] const StoredColumn& column(const std::string& name) const;
};

[[nodiscard]] std::vector<ListedTable> list_relations(Connection& connection);

/// Throws when there is no such table or view.
[[nodiscard]] KnownTable read_known_table(Connection& connection, const TableName& name);

}  // namespace strait::postgresql
