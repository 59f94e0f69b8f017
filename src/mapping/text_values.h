#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Searches and edits of UTF-8 text, and of JSON's escapes.

namespace strait {

/// How much of a value a column takes. Bytes that are not text have no limit in characters.
struct LengthLimit {
  size_t characters = SIZE_MAX;
  size_t bytes = SIZE_MAX;
  bool is_text = true;

  /// The longest start of `value` that fits with `spare` ASCII characters after it.
  [[nodiscard]] std::string_view cut(std::string_view value, size_t spare = 0) const;

  [[nodiscard]] bool holds(std::string_view value) const {
    return value.size() <= bytes &&
           (value.size() <= characters || cut(value).size() == value.size());
  }
};

/// As LengthLimit::cut, but ending in a hash of the whole value, so that values stay distinct.
[[nodiscard]] std::string cut_with_hash(const LengthLimit& limit, std::string_view value);

/// Characters that a column cannot hold.
struct Unwanted {
  enum class Kind { nul, escaped_nul, above };

  Kind kind = Kind::nul;
  char32_t highest = 0;  ///< For `above`.

  /// The first one in `text`, or an empty view.
  [[nodiscard]] std::string_view find(std::string_view text) const;

  [[nodiscard]] std::string replace(std::string_view text, std::string_view substitute) const;
};

}  // namespace strait
