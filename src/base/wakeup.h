#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

#include "base/wait.h"

namespace strait {

/// Lets any thread cut short the sleep of one that works at intervals.
class Wakeup {
 public:
  void ring() {
    const std::lock_guard lock(mutex_);
    rung_ = true;
    changed_.notify_one();
  }

  /// Returns after `interval`, or sooner if rung since the last call. Throws Stopped.
  void sleep(Duration interval, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, interval, [&] { return rung_; });
    rung_ = false;
    throw_if_stopped(stop);
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool rung_ = false;
};

}  // namespace strait
