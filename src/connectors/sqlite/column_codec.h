#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/sqlite/stored_value.h"
#include "connectors/sqlite/types.h"
#include "model/value.h"

namespace strait::sqlite {

/// Translates between what a column stores and the values that compare and repair deal in.
struct ColumnCodec {
  std::optional<LogicalType> as;  ///< See Selection::Column.
  Affinity affinity = Affinity::untyped;

  /// Returns a view of `stored` or of `scratch`.
  [[nodiscard]] Value read(const StoredValue& stored, std::string& scratch) const;

  // The results below view `value` or `storage`.

  /// Every stored value that reads as `value`.
  [[nodiscard]] std::vector<StoredValue> origins(std::string_view value,
                                                 std::string& storage) const;

  /// Sets `stored` to what apply would store. Returns null, or why that cannot be done.
  [[nodiscard]] const char* write(Database& database, std::string_view value, StoredValue& stored,
                                  std::string& storage) const;
};

}  // namespace strait::sqlite
