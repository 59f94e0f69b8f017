#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace strait::verification {

/// What a setting, an attribute or a profile's parameter may be.
struct ValueRule {
  std::string_view name;
  std::string_view fallback;              ///< Its value when it is not given.
  std::vector<std::string_view> choices;  ///< In lower case. Empty for a number or for any text.
  uint64_t least = 0;
  uint64_t most = 0;  ///< 0 unless it is a number.

  /// Set for one that is accepted and changes nothing: why that is.
  const char* idle_because = nullptr;

  static ValueRule flag(std::string_view name, std::string_view fallback = {}) {
    return {name, fallback, {"true", "false"}};
  }

  static ValueRule number(std::string_view name, std::string_view fallback, uint64_t least,
                          uint64_t most) {
    return {name, fallback, {}, least, most};
  }

  static ValueRule idle(std::string_view name, const char* because) {
    return {.name = name, .idle_because = because};
  }

  /// The value in its one spelling. Throws an Error that starts with `failure`.
  [[nodiscard]] std::string checked(const std::string& value, const std::string& failure) const;
};

/// In any letter case. Otherwise throws an Error that starts with `failure` and suggests a name.
/// `kind` completes "there is no ...".
[[nodiscard]] const ValueRule& find_rule(const std::vector<ValueRule>& rules,
                                         const std::string& name, const std::string& kind,
                                         const std::string& failure);

}  // namespace strait::verification
