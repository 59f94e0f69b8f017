#include "base/clock.h"

#include <absl/time/clock.h>
#include <absl/time/time.h>

#include "base/wait.h"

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
  static SystemClock clock;
  return clock;
}

std::string format_time(UnixMicros time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", absl::FromUnixMicros(time), absl::UTCTimeZone());
}

}  // namespace strait
