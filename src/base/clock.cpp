#include "base/clock.h"

#include <absl/time/clock.h>
#include <absl/time/time.h>

#include "base/wait.h"

#include <array>
#include <ctime>

namespace strait {
namespace {

class SystemClock final : public Clock {
 public:
  UnixMicros now() override { return absl::ToUnixMicros(absl::Now()); }

  void sleep(Duration duration, const std::stop_token& stop) override {
    wait_for_descriptor(-1, 0, duration, stop);
  }
};

}  // namespace

Clock& system_clock() {
  static SystemClock& clock = *new SystemClock;  // The log uses it even while the process exits.
  return clock;
}

std::string format_time(UnixMicros time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", absl::FromUnixMicros(time), absl::UTCTimeZone());
}

// Unlike Abseil, the C library also knows zones such as TZ=JST-9.

std::string format_local_time(UnixMicros time, const char* format) {
  const time_t seconds = absl::ToTimeT(absl::FromUnixMicros(time));
  tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 64> text{};
  return {text.data(), strftime(text.data(), text.size(), format, &local)};
}

std::optional<UnixMicros> parse_local_time(std::string text) {
  constexpr size_t kDateSize = 10;
  if (text.size() > kDateSize && (text[kDateSize] == ':' || text[kDateSize] == 'T'))
    text[kDateSize] = ' ';
  for (const char* format : {"%E4Y-%m-%d %H:%M:%E*S", "%E4Y-%m-%d %H:%M", "%E4Y-%m-%d"}) {
    absl::Time time;
    if (absl::ParseTime(format, text, &time, nullptr) && text.find("inf") == text.npos) {
      tm local = absl::ToTM(time, absl::UTCTimeZone());
      local.tm_isdst = -1;
      return absl::ToUnixMicros(time + absl::Seconds(mktime(&local) - absl::ToTimeT(time)));
    }
  }
  return std::nullopt;
}

}  // namespace strait
