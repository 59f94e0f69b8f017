#include "mapping/ordered_values.h"

#include <absl/time/civil_time.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

namespace strait {
namespace {

constexpr std::string_view kBc = " BC";

bool take_minus(std::string_view& value) {
  const bool negative = value.starts_with('-');
  value.remove_prefix(negative ? 1 : 0);
  return negative;
}

size_t point_in(std::string_view value) { return std::min(value.find('.'), value.size()); }

/// Sorts as the value does, since only its first field varies in width.
auto magnitude(std::string_view value) {
  value.remove_prefix(std::min(value.find_first_not_of('0'), value.size()));
  const size_t point = point_in(value);
  const std::string_view fraction = value.substr(point);
  return std::tuple(point, value.substr(0, point),
                    fraction.substr(0, fraction.find_last_not_of(".0") + 1));
}

/// The numbers of a date or time, in their order.
template <size_t Count>
std::array<int64_t, Count> fields_of(std::string_view value) {
  std::array<int64_t, Count> fields{};
  const char* next = value.begin();
  for (int64_t& field : fields) {
    uint32_t number = 0;
    next = std::from_chars(next, value.end(), number).ptr;
    field = number;
    if (next != value.end()) ++next;
  }
  return fields;
}

int64_t days_in(int64_t year, int64_t month) {
  return (absl::CivilDay(absl::CivilMonth(year, month) + 1) - 1).day();
}

/// Adds one to the last digit, and returns whether that carried out of the first.
bool increment(std::string& digits) {
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    if (*digit != '9') {
      ++*digit;
      return false;
    }
    *digit = '0';
  }
  return true;
}

/// `digits` times ten to the power of `-scale`.
std::string scaled(std::string digits, int scale) {
  if (scale <= 0) return digits == "0" ? digits : digits.append(static_cast<size_t>(-scale), '0');
  const auto places = static_cast<size_t>(scale);
  if (digits.size() <= places) digits.insert(0, places + 1 - digits.size(), '0');
  return digits.insert(digits.size() - places, 1, '.');
}

std::string with_sign(bool negative, const std::string& value) {
  return negative && value.find_first_of("123456789") != value.npos ? '-' + value : value;
}

std::string round_number(std::string_view value, int scale) {
  const bool negative = take_minus(value);
  const auto kept = static_cast<ptrdiff_t>(point_in(value)) + scale;
  if (kept < 0) return "0";
  std::string digits(value);
  std::erase(digits, '.');
  digits.resize(static_cast<size_t>(kept) + 1, '0');
  const bool up = digits.back() >= '5';
  digits.pop_back();
  if (up && increment(digits)) digits.insert(0, 1, '1');
  return with_sign(negative, scaled(digits.empty() ? "0" : digits, scale));
}

std::string next_second(Family family, std::string_view value, bool& is_bc) {
  if (family == Family::time) {
    const auto [hours, minutes, seconds] = fields_of<3>(value);
    const int64_t total = (hours * 60 + minutes) * 60 + seconds + 1;
    return fmt::format("{:02}:{:02}:{:02}", total / 3600, total / 60 % 60, total % 60);
  }
  const auto [year, month, day, hour, minute, second] = fields_of<6>(value);
  const absl::CivilSecond at(is_bc ? 1 - year : year, month, day, hour, minute, second + 1);
  is_bc = at.year() < 1;
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", is_bc ? 1 - at.year() : at.year(),
                     at.month(), at.day(), at.hour(), at.minute(), at.second());
}

/// Cuts the fraction of a second to `scale` digits, or with `may_round_up` rounds it.
std::string shorten_time(Family family, std::string_view value, int scale, bool may_round_up) {
  const bool negative = take_minus(value);
  bool is_bc = value.ends_with(kBc);
  value.remove_suffix(is_bc ? kBc.size() : 0);
  const size_t point = point_in(value);
  std::string whole(value.substr(0, point));
  std::string fraction(value.substr(std::min(point + 1, value.size())));
  fraction.resize(static_cast<size_t>(std::max(scale, 0)) + 1, '0');
  const bool up = may_round_up && fraction.back() >= '5';
  fraction.pop_back();
  if (up && increment(fraction)) whole = next_second(family, whole, is_bc);
  fraction.erase(fraction.find_last_not_of('0') + 1);
  if (!fraction.empty()) whole += '.' + fraction;
  return with_sign(negative, whole.append(is_bc ? kBc : ""));
}

ValueRange range_of_precision(const ColumnType& type) {
  if (type.logical == LogicalType::boolean) return {"0", "1"};
  if (!type.precision || *type.precision < 1) return {};
  if (type.logical == LogicalType::decimal) {
    const std::string nines =
        scaled(std::string(static_cast<size_t>(*type.precision), '9'), type.scale.value_or(0));
    return {'-' + nines, nines};
  }
  const __int128_t half = __int128_t{1} << std::min(*type.precision - 1, 126);
  return {fmt::to_string(-half), fmt::to_string(half - 1)};
}

}  // namespace

Family family_of(LogicalType type) {
  switch (type) {
    case LogicalType::boolean:
    case LogicalType::integer:
    case LogicalType::decimal: return Family::number;
    case LogicalType::float32:
    case LogicalType::float64: return Family::real;
    case LogicalType::date:
    case LogicalType::timestamp:
    case LogicalType::instant: return Family::dated;
    case LogicalType::time:
    case LogicalType::duration: return Family::time;
    default: return Family::none;
  }
}

bool is_less(std::string_view a, std::string_view b) {
  if (a.ends_with(kBc) || b.ends_with(kBc)) return !b.ends_with(kBc);
  const bool a_negative = take_minus(a);
  const bool b_negative = take_minus(b);
  if (a_negative != b_negative) return a_negative;
  return a_negative ? magnitude(b) < magnitude(a) : magnitude(a) < magnitude(b);
}

ValueRange range_of(const ColumnType& type, bool as_dates) {
  const Family family = family_of(type.logical);
  ValueRange range = family == Family::number ? range_of_precision(type) : ValueRange();
  const auto narrow = [&](std::string& end, const std::string& limit) {
    if (limit.empty()) return;
    end = limit;
    if (family == Family::number) return;
    if (as_dates) {
      end = limit.substr(0, limit.find(' ')).append(limit.ends_with(kBc) ? kBc : "");
    } else if (type.scale) {
      end = shorten_time(family, limit, *type.scale, false);
    }
  };
  narrow(range.least, type.limits.least);
  narrow(range.greatest, type.limits.greatest);
  return range;
}

bool exceeds_scale(std::string_view value, int scale) {
  const auto point = static_cast<ptrdiff_t>(point_in(value));
  const ptrdiff_t first_lost = std::max<ptrdiff_t>(point + scale + (scale < 0 ? 0 : 1), 0);
  return value.find_first_of("123456789", static_cast<size_t>(first_lost)) != value.npos;
}

std::string round_to_scale(Family family, std::string_view value, int scale) {
  return family == Family::number ? round_number(value, scale)
                                  : shorten_time(family, value, scale, true);
}

bool is_zero_date(std::string_view value) {
  if (value.size() < 10 || value[4] != '-' || value.ends_with(kBc)) return false;
  const auto [year, month, day] = fields_of<3>(value);
  return year == 0 || month == 0 || day == 0 || (day > 28 && day > days_in(year, month));
}

std::string nearest_real_date(std::string_view value) {
  const auto [year, month, day] = fields_of<3>(value);
  const std::string_view time = value.substr(std::min<size_t>(10, value.size()));
  if (year == 0 || month == 0)
    return fmt::format("{:04}-01-01{}", std::max<int64_t>(year, 1), time);
  return fmt::format("{:04}-{:02}-{:02}{}", year, month,
                     std::clamp<int64_t>(day, 1, days_in(year, month)), time);
}

}  // namespace strait
