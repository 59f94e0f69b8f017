#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace strait {

// Exact arithmetic on numbers as text. Each gives nullopt for text that is no finite number.

/// Canonical digits, from any spelling with a sign, an exponent or spaces around it.
[[nodiscard]] std::optional<std::string> plain_number(std::string_view text);

/// `operation` is one of `+ - * /` and `\`, the remainder. A quotient is cut after
/// kQuotientScale digits, or its operands' if they have more. Nullopt for a division by zero.
[[nodiscard]] std::optional<std::string> calculate(char operation, std::string_view a,
                                                   std::string_view b);

inline constexpr size_t kQuotientScale = 38;

/// -1, 0 or 1.
[[nodiscard]] std::optional<int> compare_numbers(std::string_view a, std::string_view b);

/// Canonical digits with `scale` of them after the point, cut toward zero.
[[nodiscard]] std::string_view cut_to_scale(std::string_view digits, size_t scale,
                                            std::string& scratch);

/// Nullopt also for a fraction, and beyond 64 bits.
[[nodiscard]] std::optional<int64_t> whole_number(std::string_view text);

}  // namespace strait
