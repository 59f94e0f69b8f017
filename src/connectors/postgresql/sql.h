#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "model/schema.h"

namespace strait::postgresql {

inline constexpr const char* kDialect = "postgresql";

[[nodiscard]] std::string quote(std::string_view identifier);
[[nodiscard]] std::string quote(const TableName& table);

/// `("a", "b")`.
[[nodiscard]] std::string column_list(std::vector<std::string> names);

/// Relies on standard_conforming_strings, which every Connection turns on.
[[nodiscard]] std::string literal(std::string_view text);

/// `{1,2,3}`, for a parameter that is an array of numbers.
template <typename Numbers>
[[nodiscard]] std::string number_array(const Numbers& numbers) {
  return fmt::format("{{{}}}", fmt::join(numbers, ","));
}

}  // namespace strait::postgresql
