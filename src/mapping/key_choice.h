#pragma once

#include "mapping/column_map.h"

namespace strait {

struct KeyChoice {
  std::vector<ColumnIndex> key;    ///< Of the output; empty when only the whole row will do.
  bool prefers_wider_key = false;  ///< Whole old rows would allow a key that the target indexes.
};

/// The mapped columns that find a row when there is no KEYCOLS: a unique key of the target that
/// can be worked out from what the log carries, else the source's key.
[[nodiscard]] KeyChoice choose_key(const TableSchema& input, const TableSchema& output,
                                   std::span<const ColumnMap::Output> outputs,
                                   const TargetTable* target);

}  // namespace strait
