#pragma once

#include <algorithm>

#include "base/bytes.h"

/// The numbers of the binary log. Every reader throws MalformedBytes past the end.
namespace strait::mysql {

/// `size` is at most 8.
inline uint64_t read_little(ByteReader& bytes, size_t size) {
  const char* field = bytes.bytes(size).data();
  uint64_t number = 0;
  if constexpr (std::endian::native == std::endian::little) {
    if (__builtin_constant_p(size) && size > 0) {
      std::memcpy(&number, field, size);
      return number;
    }
  }
  for (size_t i = size; i > 0; --i) number = number << 8 | static_cast<uint8_t>(field[i - 1]);
  return number;
}

inline uint64_t read_big(ByteReader& bytes, size_t size) {
  uint64_t number = 0;
  for (const char byte : bytes.bytes(size)) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

inline void append_little(std::string& out, uint64_t number, size_t size) {
  for (size_t i = 0; i < size; ++i) out.push_back(static_cast<char>(number >> (8 * i)));
}

/// The protocol's length-encoded integer.
inline uint64_t read_packed(ByteReader& bytes) {
  switch (const uint8_t first = bytes.byte()) {
    case 252: return read_little(bytes, 2);
    case 253: return read_little(bytes, 3);
    case 254: return read_little(bytes, 8);
    case 251:
    case 255: throw MalformedBytes("a length is of an unknown form");
    default: return first;
  }
}

inline std::string_view read_packed_bytes(ByteReader& bytes) {
  return bytes.bytes(read_packed(bytes));
}

/// The integer of MySQL's newer events, whose first byte ends with a 1 for each byte that follows.
inline uint64_t read_prefixed(ByteReader& bytes) {
  const uint8_t first = bytes.byte();
  const int following = std::countr_one(first);
  const uint64_t rest = read_little(bytes, following);
  return following == 8 ? rest : rest << (7 - following) | first >> (following + 1);
}

inline size_t bitmap_size(size_t bits) { return (bits + 7) / 8; }

/// Counting from the lowest bit of the first byte. The caller has checked the size.
inline bool bit_is_set(std::string_view bitmap, size_t bit) {
  return (static_cast<uint8_t>(bitmap[bit / 8]) >> (bit % 8) & 1) != 0;
}

}  // namespace strait::mysql
