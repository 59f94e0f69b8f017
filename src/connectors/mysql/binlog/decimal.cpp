// Digits are packed nine to four bytes, outwards from the point, and what is left at each end into
// fewer. The first bit is flipped, and a negative number has all its bits flipped.

#include "connectors/mysql/binlog/decimal.h"

#include <array>

#include "connectors/mysql/binlog/wire.h"

namespace strait::mysql {
namespace {

constexpr std::array<uint8_t, 10> kBytesOfDigits{0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

size_t size_of(unsigned digits) { return digits / 9 * 4 + kBytesOfDigits[digits % 9]; }

}  // namespace

size_t decimal_size(unsigned precision, unsigned scale) {
  return size_of(precision - scale) + size_of(scale);
}

void append_decimal(std::string& out, std::string_view packed, unsigned precision, unsigned scale) {
  std::array<char, 96> digits{};
  if (precision == 0 || precision > digits.size() || scale > precision ||
      packed.size() != decimal_size(precision, scale)) {
    throw MalformedBytes("a decimal is not of the size of its digits");
  }
  const bool negative = (packed[0] & 0x80) == 0;
  ByteReader groups(packed);
  const unsigned whole = precision - scale;
  for (unsigned done = 0; done < precision;) {
    const unsigned count = done == 0 && whole % 9 != 0 ? whole % 9 : std::min(9U, precision - done);
    const unsigned bits = 8 * kBytesOfDigits[count];
    uint64_t group = read_big(groups, bits / 8);
    if (done == 0) group ^= uint64_t{1} << (bits - 1);
    if (negative) group ^= (uint64_t{1} << bits) - 1;
    for (unsigned i = count; i > 0; --i, group /= 10) {
      digits[done + i - 1] = static_cast<char>('0' + group % 10);
    }
    if (group != 0) throw MalformedBytes("a decimal has too many digits");
    done += count;
  }

  const std::string_view all(digits.data(), precision);
  const size_t first = all.find_first_not_of('0');
  if (negative && first != all.npos) out += '-';
  out += first < whole ? all.substr(first, whole - first) : "0";
  if (scale > 0) out.append(".").append(all.substr(whole));
}

}  // namespace strait::mysql
