#include "mapping/conversion.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "mapping/expression/decimal.h"
#include "mapping/expression/moment.h"
#include "mapping/ordered_values.h"

namespace strait {
namespace {

using enum LogicalType;
using Result = std::optional<std::string_view>;

constexpr size_t kDateLength = 10;

bool is_special(std::string_view number) { return number == "NaN" || number.ends_with("nfinity"); }

Result to_boolean(const Datum& value) {
  if (const auto sign = compare_numbers(value.bytes, "0")) return *sign != 0 ? "1" : "0";
  const std::string word = ascii_lower(value.bytes);
  const auto is = [&](std::string_view whole) {
    return word == whole || word == whole.substr(0, 1);
  };
  if (is("true") || is("yes")) return "1";
  return is("false") || is("no") ? Result("0") : std::nullopt;
}

template <typename Float>
Result to_float(const Datum& value, Arena& arena) {
  if (is_special(value.bytes) && value.is_numeric()) return value.bytes;
  const std::string digits = plain_number(value.bytes).value_or("");
  Float number = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), number).ec != std::errc())
    return std::nullopt;
  return arena.copy(fmt::format("{}", number));
}

Result to_uuid(const Datum& value, Arena& arena) {
  std::string hex;
  for (const char byte : value.bytes.substr(0, 40)) {
    if (value.type == binary) {
      hex += fmt::format("{:02x}", static_cast<uint8_t>(byte));
    } else if (byte != '-') {
      hex += byte;
    }
  }
  hex = ascii_lower(hex);
  if (hex.size() != 32 || hex.find_first_not_of("0123456789abcdef") != hex.npos)
    return std::nullopt;
  for (const size_t at : {20, 16, 12, 8}) hex.insert(at, 1, '-');
  return arena.copy(hex);
}

}  // namespace

Conversion::Conversion(const ColumnType& column, bool cuts) : type_(column) {
  const Family family = family_of(column.logical);
  if (column.logical == other || column.logical == binary || column.logical == boolean) {
    type_.limits.max_bytes.reset();
    return;
  }
  type_.limits = {.json_spelling = column.limits.json_spelling};
  if (family != Family::real) type_.precision.reset();
  if (column.logical == integer) type_.limits.nan = type_.limits.infinity = false;
  if (!cuts && column.logical == integer) type_.logical = decimal;
  if (!cuts) type_.scale.reset();
}

Result Conversion::operator()(const Datum& value, Arena& arena) const {
  if (type_.logical == binary) return value.bytes;
  if (type_.logical == uuid) return to_uuid(value, arena);
  if (!is_utf8(value.bytes)) return std::nullopt;
  switch (type_.logical) {
    case boolean: return to_boolean(value);
    case integer:
    case decimal: return number(value, arena);
    case float32: return to_float<float>(value, arena);
    case float64: return to_float<double>(value, arena);
    case padded_text: return value.bytes.substr(0, value.bytes.find_last_not_of(' ') + 1);
    case date:
    case time:
    case duration:
    case timestamp:
    case instant: return moment(value, arena);
    default: return value.bytes;
  }
}

Result Conversion::number(const Datum& value, Arena& arena) const {
  if (is_special(value.bytes) && value.is_numeric() && type_.logical == decimal) return value.bytes;
  const auto digits = plain_number(value.bytes);
  if (!digits) return std::nullopt;
  const std::optional<int> scale = type_.logical == integer ? 0 : type_.scale;
  std::string scratch;
  return arena.copy(scale && *scale >= 0 ? cut_to_scale(*digits, *scale, scratch) : *digits);
}

Result Conversion::moment(const Datum& value, Arena& arena) const {
  const bool is_time = family_of(type_.logical) == Family::time;
  auto parsed = parse_moment(value.bytes);
  if (!parsed && is_time)
    parsed = parse_moment("1970-01-01 " + std::string(value.bytes.substr(0, 32)));
  // Such as infinity, or a duration of many hours: the guard knows whether the column holds it.
  if (!parsed)
    return family_of(value.type) == family_of(type_.logical) ? Result(value.bytes) : std::nullopt;
  const bool is_local = type_.logical == instant && !value.is_moment();
  std::string text = format_moment(is_local ? from_local(*parsed) : *parsed);
  if (type_.logical == date) return arena.copy(std::string_view(text).substr(0, kDateLength));
  text.resize(text.size() - 6 + std::clamp(type_.scale.value_or(6), 0, 6));
  text.resize(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return arena.copy(std::string_view(text).substr(is_time ? kDateLength + 1 : 0));
}

bool needs_conversion(const ColumnType& source, const ColumnType& target) {
  if (target.logical == other || source == target) return false;
  if (target.logical == text || target.logical == padded_text) {
    return source.logical == binary ||
           (target.logical == padded_text && source.logical != padded_text);
  }
  if (source.logical == integer && target.logical == decimal) return false;
  if (source.logical != target.logical) return true;
  if (target.logical == json) return !target.limits.json_spelling;
  return target.scale && source.scale.value_or(INT32_MAX) > *target.scale;
}

}  // namespace strait
