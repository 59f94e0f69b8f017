#pragma once

#include <algorithm>
#include <mutex>

#include "base/clock.h"

namespace strait {

/// Holds the threads that read one database to a number of rows a second. Thread-safe.
class Pace {
 public:
  /// 0 is no limit.
  Pace(uint64_t rows_per_second, Clock& clock) : rate_(rows_per_second), clock_(clock) {}

  void account_for(uint64_t rows, const std::stop_token& stop) {
    if (rate_ == 0) return;
    // Sleeps overshoot, so a little unused time carries over.
    constexpr UnixMicros kCredit = 20'000;
    std::unique_lock lock(mutex_);
    const UnixMicros now = clock_.now();
    paid_until_ =
        std::max(paid_until_, now - kCredit) + static_cast<UnixMicros>(rows * 1'000'000 / rate_);
    const Duration owed(paid_until_ - now);
    lock.unlock();
    if (owed > Duration::zero()) clock_.sleep(owed, stop);
  }

 private:
  const uint64_t rate_;
  Clock& clock_;
  std::mutex mutex_;
  UnixMicros paid_until_ = 0;
};

}  // namespace strait
