#pragma once

#include <exception>
#include <stop_token>

#include "base/clock.h"

namespace strait {

/// Unwinds a thread that was asked to stop. Not a failure.
struct Stopped : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "stopped"; }
};

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Stopped();
}

/// Waits for poll(2) `events` on `descriptor` and returns those that came, or 0 after `timeout`.
/// Throws Stopped as soon as `stop` is requested.
int wait_for_descriptor(int descriptor, int events, Duration timeout, const std::stop_token& stop);

}  // namespace strait
