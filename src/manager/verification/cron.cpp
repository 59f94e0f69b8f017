#include "manager/verification/cron.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace strait::verification {
namespace {

enum CronField { minute, hour, day, month, weekday };

constexpr std::array<std::pair<int, int>, 5> kFieldRanges{
    {{0, 59}, {0, 23}, {1, 31}, {1, 12}, {0, 7}}};
constexpr std::array kWeekdays{"sun", "mon", "tue", "wed", "thu", "fri", "sat"};
constexpr std::array kMonths{"jan", "feb", "mar", "apr", "may", "jun",
                             "jul", "aug", "sep", "oct", "nov", "dec"};

/// The 29th of February may be eight years away.
constexpr int kFarthestDay = 9 * 366;

bool parse_number(const std::string& word, size_t field, int& number) {
  const auto by_name = [&](const auto& names) {
    const auto found = std::ranges::find(names, word);
    number = kFieldRanges[field].first + static_cast<int>(found - names.begin());
    return found != names.end();
  };
  return (field == month && by_name(kMonths)) || (field == weekday && by_name(kWeekdays)) ||
         absl::SimpleAtoi(word, &number);
}

/// One of `*`, `5` or `1-5`, with or without a step.
bool parse_part(const std::string& part, size_t field, std::bitset<64>& bits) {
  const auto [least, most] = kFieldRanges[field];
  const std::vector<std::string> stepped = absl::StrSplit(part, absl::MaxSplits('/', 1));
  const std::vector<std::string> ends = absl::StrSplit(stepped[0], absl::MaxSplits('-', 1));
  int first = least;
  int last = most;
  int step = 1;
  if (stepped.size() > 1 && !absl::SimpleAtoi(stepped[1], &step)) return false;
  if (stepped[0] != "*") {
    if (!parse_number(ends.front(), field, first) || !parse_number(ends.back(), field, last))
      return false;
    if (ends.size() == 1 && stepped.size() > 1) last = most;
  }
  if (first < least || last > most || first > last || step < 1 || step > most) return false;
  for (int number = first; number <= last; number += step) bits.set(number);
  return true;
}

}  // namespace

Cron::Cron(const std::string& text, const std::string& failure) {
  const auto malformed = [&](const char* cause) {
    return Error(
        failure, cause,
        "write minute, hour, day, month and weekday as for cron, such as \"30 2 * * 1-5\", "
        "or \"@every 15m\"");
  };
  const std::vector<std::string> words =
      absl::StrSplit(absl::StrReplaceAll(ascii_lower(text), {{"@hourly", "0 * * * *"},
                                                             {"@daily", "0 0 * * *"},
                                                             {"@weekly", "0 0 * * 0"},
                                                             {"@monthly", "0 0 1 * *"}}),
                     absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (words.size() == 2 && words[0] == "@every") {
    absl::Duration period;
    if (!absl::ParseDuration(words[1], &period) || period < absl::Seconds(1) ||
        period > absl::Hours(24 * 366))
      throw malformed("the schedule's period is not from a second to a year");
    period_ = absl::ToChronoMicroseconds(period);
    return;
  }
  if (words.size() != fields_.size()) throw malformed("the schedule does not have five fields");
  for (size_t field = 0; field < fields_.size(); ++field) {
    for (const auto part : absl::StrSplit(words[field], ',')) {
      if (!parse_part(std::string(part), field, fields_[field]))
        throw malformed("a field of the schedule is malformed or out of range");
    }
  }
  if (fields_[weekday][7]) fields_[weekday].set(0);
  takes_either_day_ = words[day][0] != '*' && words[weekday][0] != '*';
  if (next(0) == INT64_MAX) throw malformed("the schedule names a day that no year has");
}

UnixMicros Cron::next(UnixMicros time) const {
  if (period_ > Duration::zero()) return (time / period_.count() + 1) * period_.count();
  const absl::TimeZone zone = absl::LocalTimeZone();
  const absl::CivilDay today = absl::ToCivilDay(absl::FromUnixMicros(time), zone);
  for (absl::CivilDay date = today; date < today + kFarthestDay; ++date) {
    const bool by_day = fields_[day][date.day()];
    const bool by_weekday = fields_[weekday][(static_cast<int>(absl::GetWeekday(date)) + 1) % 7];
    if (!fields_[month][date.month()] ||
        !(takes_either_day_ ? by_day || by_weekday : by_day && by_weekday))
      continue;
    for (absl::CivilMinute at(date); at < date + 1; ++at) {
      if (!fields_[hour][at.hour()] || !fields_[minute][at.minute()]) continue;
      // A time that the clocks skip comes when they change; one that they repeat, once.
      const UnixMicros due = absl::ToUnixMicros(absl::FromCivil(at, zone));
      if (due > time) return due;
    }
  }
  return INT64_MAX;
}

}  // namespace strait::verification
