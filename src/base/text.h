#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace strait {

/// Nullopt when the system knows no such encoding, or `bytes` are not in it.
[[nodiscard]] std::optional<std::string> to_utf8(const std::string& encoding,
                                                 std::string_view bytes);

/// The length of the longest start of `bytes` that is UTF-8.
[[nodiscard]] size_t utf8_length(std::string_view bytes);

[[nodiscard]] inline bool is_utf8(std::string_view bytes) {
  return utf8_length(bytes) == bytes.size();
}

/// Drops a UTF-8 byte order mark, and makes a line feed of each carriage return that has none.
void tidy_saved_text(std::string& text);

/// Of UTF-8 text, by Unicode's rules for single characters.
[[nodiscard]] std::string upper_case(std::string_view text);

// These change and fold ASCII letters only, as names and keywords need.

[[nodiscard]] std::string ascii_upper(std::string_view text);
[[nodiscard]] std::string ascii_lower(std::string_view text);
[[nodiscard]] bool equal_ignoring_case(std::string_view a, std::string_view b);

/// The candidate that `word` is most likely a misspelling of, or empty when none is near.
[[nodiscard]] std::string_view nearest_word(std::string_view word,
                                            std::span<const std::string_view> candidates);

}  // namespace strait
