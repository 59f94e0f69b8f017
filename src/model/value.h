#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace strait {

/// One column of one row: bytes in the canonical encoding of its type (see LogicalType), NULL, or
/// absent. Absent means that the source did not send the column. A view: it owns nothing.
class Value {
 public:
  constexpr Value() = default;
  constexpr explicit Value(std::string_view bytes)
      : data_(bytes.data()), size_(static_cast<uint32_t>(bytes.size())), state_(State::bytes) {}

  static constexpr Value absent() { return {}; }
  static constexpr Value null() {
    Value value;
    value.state_ = State::null;
    return value;
  }

  [[nodiscard]] bool is_absent() const { return state_ == State::absent; }
  [[nodiscard]] bool is_null() const { return state_ == State::null; }
  [[nodiscard]] bool has_bytes() const { return state_ == State::bytes; }

  /// Empty for NULL and absent.
  [[nodiscard]] std::string_view bytes() const { return {data_, size_}; }

  friend bool operator==(const Value& a, const Value& b) {
    return a.state_ == b.state_ && a.bytes() == b.bytes();
  }

 private:
  enum class State : uint8_t { absent, null, bytes };

  const char* data_ = "";
  uint32_t size_ = 0;
  State state_ = State::absent;
};

/// One value for each column of a TableSchema, in its order.
using Row = std::span<const Value>;

}  // namespace strait
