#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

namespace strait {

/// Bytes that do not follow their format. The caller knows where they came from and says so.
struct MalformedBytes : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr size_t kMaxVarintSize = 10;

/// Writes LEB128 and returns the end. `out` needs room for kMaxVarintSize bytes.
inline char* write_varint(char* out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

inline size_t varint_size(uint64_t number) { return (std::bit_width(number | 1) + 6) / 7; }

inline void append_varint(std::string& out, uint64_t number) {
  char buffer[kMaxVarintSize];
  out.append(buffer, static_cast<size_t>(write_varint(buffer, number) - buffer));
}

/// Appends the length as a varint, then the bytes.
inline void append_sized(std::string& out, std::string_view bytes) {
  append_varint(out, bytes.size());
  out.append(bytes);
}

template <std::unsigned_integral T>
void append_big_endian(std::string& out, T number) {
  char buffer[sizeof(T)];
  for (size_t i = 0; i < sizeof(T); ++i) {
    buffer[i] = static_cast<char>(number >> (8 * (sizeof(T) - 1 - i)));
  }
  out.append(buffer, sizeof(T));
}

/// Reads fields off the front of a buffer it does not own. Throws MalformedBytes past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view bytes(size_t count) {
    if (count > rest_.size()) throw MalformedBytes("a field runs past the end of its record");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint8_t byte() { return static_cast<uint8_t>(bytes(1)[0]); }

  template <std::unsigned_integral T>
  T big_endian() {
    const char* field = bytes(sizeof(T)).data();
    T number = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < sizeof(T); ++i) {
      number = static_cast<T>(number << 8 | static_cast<uint8_t>(field[i]));
    }
    return number;
  }

  uint64_t varint() {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t next = byte();
      number |= static_cast<uint64_t>(next & 0x7f) << shift;
      if (next < 0x80) return number;
    }
    throw MalformedBytes("a number is longer than 64 bits");
  }

  std::string_view sized() { return bytes(varint()); }

  std::string_view zero_terminated() {
    const std::string_view text = bytes(rest_.find('\0'));
    rest_.remove_prefix(1);
    return text;
  }

 private:
  std::string_view rest_;
};

}  // namespace strait
