#include "connectors/mysql/binlog/temporal.h"

#include <array>
#include <chrono>

#include "connectors/mysql/binlog/wire.h"

namespace strait::mysql {
namespace {

using enum StoredType;

constexpr std::array<uint64_t, 7> kPowersOfTen{1, 10, 100, 1'000, 10'000, 100'000, 1'000'000};

struct Moment {
  bool negative = false;
  uint64_t year = 0;
  uint64_t month = 0;
  uint64_t day = 0;
  uint64_t hour = 0;
  uint64_t minute = 0;
  uint64_t second = 0;
  uint64_t microsecond = 0;

  /// Returns the magnitude.
  uint64_t take_sign(uint64_t twos_complement) {
    negative = twos_complement >> 63 != 0;
    return negative ? -twos_complement : twos_complement;
  }

  void set_time_bits(uint64_t bits) {
    second = bits & 63;
    minute = bits >> 6 & 63;
    hour = bits >> 12;
  }

  void set_datetime_bits(uint64_t bits) {
    set_time_bits(bits & 0x1FFFF);
    day = bits >> 17 & 31;
    month = (bits >> 22) % 13;
    year = (bits >> 22) / 13;
  }

  /// `number` counts seconds, or with a base of 100 has the digits of the time.
  void set_time(uint64_t number, uint64_t base = 60) {
    second = number % base;
    minute = number / base % base;
    hour = number / base / base;
  }

  /// Call it last: 0 seconds stand for the zero date, unless there is a fraction.
  void set_epoch(uint64_t seconds) {
    if (seconds == 0 && microsecond == 0) return;
    set_time(seconds % 86'400);
    const std::chrono::year_month_day civil(
        std::chrono::sys_days(std::chrono::days(seconds / 86'400)));
    year = static_cast<int>(civil.year());
    month = static_cast<unsigned>(civil.month());
    day = static_cast<unsigned>(civil.day());
  }
};

size_t fraction_size(unsigned scale) { return (scale + 1) / 2; }

/// Big-endian, biased to sort as bytes, with two digits of the fraction in each further byte.
Moment read_current(ByteReader& bytes, StoredType type, unsigned scale) {
  const size_t size = bytes.rest().size();
  const size_t fraction_bits = 8 * fraction_size(scale);
  Moment moment;
  uint64_t bits = read_big(bytes, size);
  if (type != timestamp) bits = moment.take_sign(bits - (uint64_t{1} << (8 * size - 1)));
  moment.microsecond =
      (bits & ((uint64_t{1} << fraction_bits) - 1)) * kPowersOfTen[6 - fraction_bits / 4];
  bits >>= fraction_bits;
  if (type == time) moment.set_time_bits(bits);
  if (type == datetime) moment.set_datetime_bits(bits);
  if (type == timestamp) moment.set_epoch(bits);
  return moment;
}

/// The formats from before MySQL 5.6, which have no fraction.
Moment read_old(ByteReader& bytes, StoredType type) {
  const uint64_t number = read_little(bytes, bytes.rest().size());
  Moment moment;
  if (type == old_timestamp) {
    moment.set_epoch(number);
  } else if (type == old_time) {
    moment.set_time(moment.take_sign((number ^ 0x800000) - 0x800000), 100);
  } else {
    moment.set_time(number % 1'000'000, 100);
    moment.day = number / 1'000'000 % 100;
    moment.month = number / 100'000'000 % 100;
    moment.year = number / 10'000'000'000;
  }
  return moment;
}

/// The formats with a fraction that MariaDB 5.3 brought.
Moment read_old_with_fraction(ByteReader& bytes, StoredType type, unsigned scale) {
  constexpr uint64_t kTimeBias = 839 * 3600;
  Moment moment;
  if (type == old_timestamp) {
    const uint64_t seconds = read_big(bytes, 4);
    moment.microsecond = read_big(bytes, fraction_size(scale)) * kPowersOfTen[6 - scale];
    moment.set_epoch(seconds);
    return moment;
  }
  uint64_t ticks = read_big(bytes, bytes.rest().size());
  if (type == old_time) ticks = moment.take_sign(ticks - kTimeBias * kPowersOfTen[scale]);
  moment.microsecond = ticks % kPowersOfTen[scale] * kPowersOfTen[6 - scale];
  moment.set_time(ticks / kPowersOfTen[scale]);
  if (type == old_time) return moment;
  const uint64_t days = moment.hour / 24;
  moment.hour %= 24;
  moment.day = days % 32;
  moment.month = days / 32 % 13;
  moment.year = days / 32 / 13;
  return moment;
}

void append_digits(std::string& out, char separator, uint64_t number, size_t width) {
  if (separator != 0) out += separator;
  out.append(width, '0');
  for (auto digit = out.rbegin(); width > 0; number /= 10, --width) {
    *digit++ = static_cast<char>('0' + number % 10);
  }
  if (number != 0) throw MalformedBytes("a date or time is out of range");
}

void append_moment(std::string& out, const Moment& moment, StoredType type, bool whole_fraction) {
  const bool has_date = type != time && type != old_time;
  if (moment.negative) out += '-';
  if (has_date) {
    append_digits(out, 0, moment.year, 4);
    append_digits(out, '-', moment.month, 2);
    append_digits(out, '-', moment.day, 2);
  }
  if (type == date) return;
  append_digits(out, has_date ? ' ' : 0, moment.hour, moment.hour < 100 ? 2 : 3);
  append_digits(out, ':', moment.minute, 2);
  append_digits(out, ':', moment.second, 2);
  if (moment.microsecond == 0 && !whole_fraction) return;
  append_digits(out, '.', moment.microsecond, 6);
  while (!whole_fraction && out.back() == '0') out.pop_back();
}

}  // namespace

size_t temporal_size(StoredType type, unsigned scale) {
  switch (type) {
    case time: return 3 + fraction_size(scale);
    case datetime: return 5 + fraction_size(scale);
    case timestamp:
    case old_timestamp: return 4 + fraction_size(scale);
    case old_time: return std::array{3, 4, 4, 5, 5, 5, 6}.at(scale);
    case old_datetime: return std::array{8, 6, 6, 7, 7, 7, 8}.at(scale);
    default: return 3;
  }
}

void append_temporal(std::string& out, std::string_view stored, StoredType type, unsigned scale) {
  ByteReader bytes(stored);
  Moment moment;
  if (type == date) {
    const uint64_t bits = read_little(bytes, 3);
    moment = {.year = bits >> 9, .month = bits >> 5 & 15, .day = bits & 31};
  } else if (type == time || type == datetime || type == timestamp) {
    moment = read_current(bytes, type, scale);
  } else {
    moment = scale == 0 ? read_old(bytes, type) : read_old_with_fraction(bytes, type, scale);
  }
  append_moment(out, moment, type, false);
}

void append_json_temporal(std::string& out, std::string_view stored, StoredType type) {
  ByteReader bytes(stored);
  Moment moment;
  const uint64_t bits = moment.take_sign(read_little(bytes, 8));
  moment.microsecond = bits & 0xFFFFFF;
  if (type == old_time) {
    moment.set_time_bits(bits >> 24);
  } else {
    moment.set_datetime_bits(bits >> 24);
  }
  append_moment(out, moment, type, true);
}

}  // namespace strait::mysql
