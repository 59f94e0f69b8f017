#pragma once

#include <string>
#include <vector>

#include "connectors/postgresql/target/bound_table.h"
#include "engine/target.h"

namespace strait::postgresql {

/// All that the text of a statement on one table depends on.
struct RowShape {
  RowSet::Kind kind = RowSet::Kind::insert;
  bool many_rows = false;  ///< Each parameter is an array with an element for each row.
  std::vector<ColumnIndex> written;

  /// The indexed match columns that are NULL. No index serves IS NOT DISTINCT FROM.
  std::vector<ColumnIndex> null_matches;

  auto operator<=>(const RowShape&) const = default;
};

/// The statement's parameters are the written columns and then, unless it inserts, the match
/// columns, each in its wire type. Its row count is the number of target rows that it found.
[[nodiscard]] std::string row_sql(const BoundTable& table, const RowShape& shape);

/// Locks and selects the rows whose match columns are in its parameters, which are arrays.
[[nodiscard]] std::string locking_sql(const BoundTable& table, std::span<const ColumnIndex> wanted);

}  // namespace strait::postgresql
