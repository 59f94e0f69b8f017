#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strait::mysql {

/// A value in MySQL's binary JSON, as views of bytes that it does not own. Methods throw
/// MalformedBytes.
struct JsonValue {
  /// MySQL allows 100.
  static constexpr int kDeepest = 128;

  uint8_t type = 0;
  std::string_view bytes;
  std::string key;  ///< Within an object.

  /// Once opened, these stand for an object's or array's content, and may be changed.
  std::optional<std::vector<JsonValue>> members;

  /// The bytes of a column, or of a value in a partial update.
  [[nodiscard]] static JsonValue of_document(std::string_view document);

  [[nodiscard]] bool is_object() const { return type <= 1; }
  [[nodiscard]] bool is_array() const { return type == 2 || type == 3; }

  /// Of an object or array. An object's are in order of the length of their keys, then the bytes.
  std::vector<JsonValue>& open();

  /// As SELECT prints it. `input_size` counts the bytes that it was made from, which bounds the
  /// work even if their offsets overlap.
  void append_text(std::string& out, size_t input_size) const;
};

/// As the server prints a double in a document: the shortest digits, with an exponent only beyond
/// 15 places, and never like an integer.
void append_json_double(std::string& out, double number);

/// Prints the document that results from the changes of a partial update. Throws MalformedBytes, or
/// Unfollowable when they do not fit the document.
void append_patched_json(std::string& out, std::string_view document, std::string_view changes);

}  // namespace strait::mysql
