#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/schema.h"

// Exact work on the canonical text of numbers, dates and times. Other text gives some answer.

namespace strait {

/// Types whose values can stand for each other. Floats are apart, as they have no digits to count.
enum class Family { number, real, dated, time, none };

[[nodiscard]] Family family_of(LogicalType type);

/// Whether `a` is less than `b`, both finite and of one family. Dates BC count as all equal.
[[nodiscard]] bool is_less(std::string_view a, std::string_view b);

/// The ends of a type's range. Empty where it has none.
struct ValueRange {
  std::string least;
  std::string greatest;
};

/// With `as_dates`, without their times of day.
[[nodiscard]] ValueRange range_of(const ColumnType& type, bool as_dates);

/// Whether it has a digit other than 0 beyond `scale`. A negative scale lies before the point.
[[nodiscard]] bool exceeds_scale(std::string_view value, int scale);

/// Halves go away from zero, and to the later moment.
[[nodiscard]] std::string round_to_scale(Family family, std::string_view value, int scale);

[[nodiscard]] bool is_zero_date(std::string_view value);

/// The closest day of the calendar from the year 1 on, at the same time.
[[nodiscard]] std::string nearest_real_date(std::string_view value);

}  // namespace strait
