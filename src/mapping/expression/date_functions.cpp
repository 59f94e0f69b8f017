// @DATE and its relatives.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "mapping/expression/decimal.h"
#include "mapping/expression/functions.h"
#include "mapping/expression/moment.h"

namespace strait {
namespace {

constexpr int64_t kJulianDayOfEpoch = 2'440'588;
constexpr int64_t kStartOf1980 = 315'532'800;
constexpr auto kMonths = std::to_array<std::string_view>(
    {"JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"});
constexpr auto kWeekdays =
    std::to_array<std::string_view>({"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"});

enum class Element : uint8_t {
  stratus,
  jtsgmt,
  jtslct,
  ffffff,
  phamis,
  cdate,
  yyyy,
  dow0,
  dow1,
  dowa,
  mmm,
  ddd,
  jul,
  jts,
  tts,
  cc,
  yy,
  mm,
  dd,
  hh,
  mi,
  ss,
  literal
};

/// In that order, which has the longer of two names first.
constexpr auto kElements = std::to_array<std::string_view>(
    {"STRATUS", "JTSGMT", "JTSLCT", "FFFFFF", "PHAMIS", "CDATE", "YYYY", "DOW0",
     "DOW1",    "DOWA",   "MMM",    "DDD",    "JUL",    "JTS",   "TTS",  "CC",
     "YY",      "MM",     "DD",     "HH",     "MI",     "SS"});

/// Takes one element, or one other byte, off the front of a format.
Element take_element(std::string_view& format) {
  const auto* found = std::ranges::find_if(kElements, [&](std::string_view name) {
    return equal_ignoring_case(format.substr(0, name.size()), name);
  });
  format.remove_prefix(found == kElements.end() ? 1 : found->size());
  return static_cast<Element>(found - kElements.begin());
}

/// Days or seconds since some epoch.
bool is_count(Element element) {
  using enum Element;
  return std::ranges::count(std::array{stratus, jtsgmt, jtslct, cdate, jul, jts}, element) > 0;
}

/// As text for that format. A number has lost the zeros before its first field.
std::string spelled_for(std::string_view format, const Datum& value) {
  if (value.type == LogicalType::instant) {
    if (const auto moment = local_moment(value)) return format_moment(*moment);
  }
  std::string text(value.bytes);
  const std::string fields = ascii_upper(format);
  if (!value.is_numeric() || fields.find_first_not_of("CYMDHISF") != fields.npos) return text;
  const size_t date_width = fields.find("HH");
  const size_t width = std::min(text.size() <= date_width ? date_width : SIZE_MAX, fields.size());
  return text.insert(0, width - std::min(width, text.size()), '0');
}

/// Gathers a moment from several values, each with its format.
class DateReader {
 public:
  void read(std::string_view format, std::string_view text) {
    bool is_packed = true;
    while (!format.empty() && is_valid_) {
      const Element element = take_element(format);
      is_packed &= element != Element::literal && !is_count(element);
      // A date without a time of day is at midnight.
      if (text.empty() && (element >= Element::hh || element == Element::ffffff)) continue;
      read(element, text);
    }
    // The rest may be a time that is not wanted, but not PM, BC, or more of the last number.
    const auto are_letters = [](char a, char b) {
      return std::isalpha(a & 0x7f) != 0 && std::isalpha(b & 0x7f) != 0;
    };
    is_valid_ &= std::ranges::adjacent_find(text, are_letters) == text.end() &&
                 (is_packed || !take_digits(text, 1, 1));
  }

  [[nodiscard]] std::optional<Moment> result() {
    if (short_year_ || century_) {
      const int64_t year = short_year_.value_or(parts_.year % 100);
      parts_.year = century_.value_or(year < 50 ? 20 : 19) * 100 + year;
    }
    const auto moment = is_valid_ ? join_parts(parts_) : std::nullopt;
    if (!moment || !day_of_year_) return moment;
    const Moment later = *moment + (*day_of_year_ - 1) * kMicrosInDay;
    return split_moment(later).year == parts_.year ? std::optional(later) : std::nullopt;
  }

 private:
  int64_t digits(std::string_view& text, size_t least, size_t most) {
    const auto number = take_digits(text, least, most);
    is_valid_ &= number.has_value();
    return number.value_or(0);
  }

  int64_t name(std::string_view& text, std::span<const std::string_view> names) {
    const auto found = find_name(names, text.substr(0, 3), false);
    is_valid_ &= found.has_value();
    text.remove_prefix(found ? 3 : 0);
    return static_cast<int64_t>(found.value_or(0));
  }

  void read(Element element, std::string_view& text) {
    using enum Element;
    switch (element) {
      case yyyy: parts_.year = digits(text, 4, 4); break;
      case yy: short_year_ = digits(text, 2, 2); break;
      case cc: century_ = digits(text, 2, 2); break;
      case mm: parts_.month = digits(text, 1, 2); break;
      case mmm: parts_.month = name(text, kMonths) + 1; break;
      case dd: parts_.day = digits(text, 1, 2); break;
      case ddd: day_of_year_ = digits(text, 1, 3); break;
      case hh: parts_.hour = digits(text, 1, 2); break;
      case mi: parts_.minute = digits(text, 1, 2); break;
      case ss: parts_.second = digits(text, 1, 2); break;
      case ffffff: parts_.micros = take_fraction(text); break;
      case dow0:
      case dow1: digits(text, 1, 1); break;
      case dowa: name(text, kWeekdays); break;
      case jul: {
        const MomentParts day =
            split_moment((digits(text, 1, 7) - kJulianDayOfEpoch) * kMicrosInDay);
        std::tie(parts_.year, parts_.month, parts_.day) = std::tie(day.year, day.month, day.day);
        break;
      }
      case jts:
      case jtsgmt: parts_ = split_moment(to_local(digits(text, 1, 18) - kJulianEpoch)); break;
      case jtslct: parts_ = split_moment(digits(text, 1, 18) - kJulianEpoch); break;
      case cdate: parts_ = split_moment(to_local(digits(text, 1, 11) * kMicrosInSecond)); break;
      case stratus:
        parts_ =
            split_moment(to_local((digits(text, 1, 16) / 65536 + kStartOf1980) * kMicrosInSecond));
        break;
      case literal:
        is_valid_ = !text.empty() && (text.front() < '0' || text.front() > '9');
        text.remove_prefix(is_valid_ ? 1 : 0);
        break;
      default: is_valid_ = false;
    }
  }

  MomentParts parts_;
  std::optional<int64_t> short_year_, century_, day_of_year_;
  bool is_valid_ = true;
};

std::optional<std::string> write(Element element, Moment moment, const MomentParts& at) {
  using enum Element;
  const auto padded = [](int64_t number, int width) {
    return fmt::format("{:0{}}", number, width);
  };
  const int64_t days = whole_units(moment, kMicrosInDay);
  const int64_t weekday = (days % 7 + 11) % 7;
  switch (element) {
    case yyyy: return padded(at.year, 4);
    case yy: return padded(at.year % 100, 2);
    case cc: return padded(at.year / 100, 2);
    case mm: return padded(at.month, 2);
    case mmm: return std::string(kMonths.at(at.month - 1));
    case dd: return padded(at.day, 2);
    case ddd: return padded(days - join_parts({at.year}).value_or(0) / kMicrosInDay + 1, 3);
    case hh: return padded(at.hour, 2);
    case mi: return padded(at.minute, 2);
    case ss: return padded(at.second, 2);
    case ffffff: return padded(at.micros, 6);
    case dow0: return std::to_string(weekday);
    case dow1: return std::to_string(weekday + 1);
    case dowa: return std::string(kWeekdays.at(weekday));
    case jul: return std::to_string(days + kJulianDayOfEpoch);
    case jts:
    case jtsgmt: return std::to_string(from_local(moment) + kJulianEpoch);
    case jtslct: return std::to_string(moment + kJulianEpoch);
    default: return std::nullopt;
  }
}

Datum convert_date(Arguments values, Arena& arena) {
  DateReader reader;
  for (size_t i = 1; i < values.size(); i += 2)
    reader.read(values[i].bytes, spelled_for(values[i].bytes, values[i + 1]));
  const auto moment = reader.result();
  if (!moment) return Datum::invalid();
  const MomentParts parts = split_moment(*moment);
  std::string text;
  for (std::string_view format = values[0].bytes; !format.empty();) {
    const char byte = format.front();
    const Element element = take_element(format);
    const auto part =
        element == Element::literal ? std::string(1, byte) : write(element, *moment, parts);
    if (!part) return Datum::invalid();
    text += *part;
  }
  return Datum::text(arena.copy(text));
}

Evaluator date(const Expr& call, Compiler& compiler) {
  const Expr& output = call.arguments[0];
  for (std::string_view format = output.text; output.kind == Expr::Kind::text && !format.empty();) {
    const std::string rest = ascii_upper(format.substr(0, 4));
    const Element element = take_element(format);
    const bool is_input_only = element == Element::stratus || element == Element::cdate ||
                               element == Element::tts || element == Element::phamis;
    const bool is_from_sql =
        rest == "HH24" || rest == "HH12" || (element == Element::literal && rest.starts_with("FF"));
    if (is_input_only || is_from_sql)
      throw BadExpression(output, "@DATE cannot write this format; it has HH, FFFFFF and JTS",
                          true);
  }
  for (size_t i = 1; i < call.arguments.size(); i += 2) {
    const std::string format = ascii_upper(call.arguments[i].text);
    if (format == "TTS" || format == "PHAMIS") {
      throw BadExpression(call.arguments[i], fmt::format("Strait cannot read {} dates", format),
                          true);
    }
  }
  return strict_call(compiler.compile_all(call.arguments), convert_date);
}

Evaluator date_difference(const Expr& call, Compiler& compiler) {
  const int64_t unit =
      keyword_argument(call.arguments[0], {"DD", "SS"}) == 0 ? kMicrosInDay : kMicrosInSecond;
  return strict_call(
      compiler.compile_all(std::span(call.arguments).subspan(1)),
      [unit](Arguments values, Arena& arena) {
        // Clocks may be put back between two instants.
        const bool in_utc = unit == kMicrosInSecond && values[0].type == values[1].type;
        const auto from = in_utc ? parse_moment(values[0].bytes) : local_moment(values[0]);
        const auto to = in_utc ? parse_moment(values[1].bytes) : local_moment(values[1]);
        if (!from || !to) return Datum::invalid();
        return integer_datum(whole_units(*to, unit) - whole_units(*from, unit), arena);
      });
}

Evaluator now(const Expr& call, Compiler& compiler) {
  compiler.mark_unreproducible("the current time");
  return [in_utc = compiler.wants_instant(call)](Frame& frame) {
    const UnixMicros time = system_clock().now();
    return Datum::of(in_utc ? LogicalType::instant : LogicalType::text,
                     frame.arena.copy(format_moment(in_utc ? time : to_local(time))).substr(0, 19));
  };
}

}  // namespace

std::optional<Moment> local_moment(const Datum& value) {
  const auto moment = parse_moment(value.bytes);
  return moment && value.type == LogicalType::instant ? to_local(*moment) : moment;
}

std::vector<Function> date_functions() {
  return {
      {"@DATE",
       "output format, format, value, ...",
       "The date in the values, each read by the format before it, in the output format",
       {3, kAnyNumber, 2},
       nullptr,
       date},
      {"@DATEDIFF",
       "'DD' or 'SS', a, b",
       "The days or seconds from a to b",
       {3, 3},
       nullptr,
       date_difference},
      {"@DATENOW", "", "The local time, to the second", {0, 0}, nullptr, now},
  };
}

}  // namespace strait
