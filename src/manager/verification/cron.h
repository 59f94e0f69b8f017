#pragma once

#include <array>
#include <bitset>

#include "base/clock.h"

namespace strait::verification {

/// When a job runs: cron's five fields in local time, `@hourly`, `@daily`, `@weekly`, `@monthly`,
/// or `@every 90s` (also `m` and `h`).
class Cron {
 public:
  /// Throws an Error that starts with `failure`, also for a day that never comes.
  Cron(const std::string& text, const std::string& failure);

  /// The first time after `time`.
  [[nodiscard]] UnixMicros next(UnixMicros time) const;

 private:
  Duration period_{};
  std::array<std::bitset<64>, 5> fields_;
  bool takes_either_day_ = false;  ///< As cron does, when both kinds of day are restricted.
};

}  // namespace strait::verification
