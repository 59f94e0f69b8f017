#pragma once

#include <optional>

#include "base/arena.h"
#include "mapping/expression/datum.h"

namespace strait {

/// Brings values of any type to the canonical encoding of one column's. It cuts excess digits after
/// the point, and leaves lengths and ranges to the ValueGuard.
class Conversion {
 public:
  /// Unless it `cuts`, those digits are left to the guard too.
  Conversion(const ColumnType& column, bool cuts);

  /// Of the results: the column's, less its limits.
  [[nodiscard]] const ColumnType& type() const { return type_; }

  /// Nullopt for a value that stands for none of that type.
  [[nodiscard]] std::optional<std::string_view> operator()(const Datum& value, Arena& arena) const;

 private:
  [[nodiscard]] std::optional<std::string_view> number(const Datum& value, Arena& arena) const;
  [[nodiscard]] std::optional<std::string_view> moment(const Datum& value, Arena& arena) const;

  ColumnType type_;
};

/// Whether a source column's values cannot go into the target column as they are.
[[nodiscard]] bool needs_conversion(const ColumnType& source, const ColumnType& target);

}  // namespace strait
