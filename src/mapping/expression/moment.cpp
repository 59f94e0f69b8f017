#include "mapping/expression/moment.h"

#include <absl/time/time.h>
#include <fmt/compile.h>

#include <algorithm>

namespace strait {
namespace {

constexpr absl::CivilSecond kEpoch(1970, 1, 1);

const absl::TimeZone& local_zone() {
  static const absl::TimeZone zone = absl::LocalTimeZone();
  return zone;
}

bool take_one_of(std::string_view& text, std::string_view separators) {
  if (text.empty() || separators.find(text.front()) == separators.npos) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

std::optional<Moment> join_parts(const MomentParts& parts) {
  const absl::CivilSecond civil(parts.year, parts.month, parts.day, parts.hour, parts.minute,
                                parts.second);
  if (parts.year < 1 || parts.year > 9999 || civil.month() != parts.month ||
      civil.day() != parts.day || civil.hour() != parts.hour || civil.minute() != parts.minute ||
      civil.second() != parts.second) {
    return std::nullopt;
  }
  return (civil - kEpoch) * kMicrosInSecond + parts.micros;
}

MomentParts split_moment(Moment moment) {
  const int64_t day = whole_units(moment, kMicrosInDay);
  const int64_t micros = moment - day * kMicrosInDay;
  const int64_t seconds = micros / kMicrosInSecond;
  // Abseil walks the years one by one, and most calls in a row are for one day.
  thread_local std::pair<int64_t, absl::CivilDay> last(0, kEpoch);
  if (last.first != day) last = {day, absl::CivilDay(kEpoch) + day};
  const absl::CivilDay& civil = last.second;
  return {civil.year(), civil.month(),           civil.day(), seconds / 3600, seconds / 60 % 60,
          seconds % 60, micros % kMicrosInSecond};
}

std::optional<int64_t> take_digits(std::string_view& text, size_t least, size_t most) {
  int64_t number = 0;
  size_t count = 0;
  for (; count < std::min(most, text.size()) && text[count] >= '0' && text[count] <= '9'; ++count) {
    number = number * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count >= least ? std::optional(number) : std::nullopt;
}

int64_t take_fraction(std::string_view& text) {
  int64_t micros = 0;
  for (int place = 0; place < 6; ++place)
    micros = micros * 10 + take_digits(text, 1, 1).value_or(0);
  std::ignore = take_digits(text, 0, 6);
  return micros;
}

std::optional<Moment> parse_moment(std::string_view text) {
  MomentParts parts{.year = take_digits(text, 4, 4).value_or(0)};
  const auto take = [&](std::string_view separators, int64_t& part) {
    const bool follows = take_one_of(text, separators);
    if (follows) part = take_digits(text, 2, 2).value_or(-1);
    return follows;
  };
  if (!take("-", parts.month) || !take("-", parts.day)) return std::nullopt;
  if (take(" :T", parts.hour) && take(":", parts.minute) && take(":", parts.second) &&
      take_one_of(text, ".")) {
    parts.micros = take_fraction(text);
  }
  return text.empty() ? join_parts(parts) : std::nullopt;
}

std::string format_moment(Moment moment) {
  const MomentParts at = split_moment(moment);
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:06}"), at.year, at.month,
                     at.day, at.hour, at.minute, at.second, at.micros);
}

Moment to_local(UnixMicros time) {
  return time + local_zone().At(absl::FromUnixMicros(time)).offset * kMicrosInSecond;
}

UnixMicros from_local(Moment moment) {
  const int64_t seconds = whole_units(moment, kMicrosInSecond);
  return absl::ToUnixMicros(local_zone().At(kEpoch + seconds).pre) + moment -
         seconds * kMicrosInSecond;
}

}  // namespace strait
