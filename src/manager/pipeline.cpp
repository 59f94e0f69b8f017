#include "manager/pipeline.h"

#include <fmt/core.h>

#include "base/log.h"

namespace strait {

using namespace std::chrono_literals;

std::unique_ptr<Source> Pipeline::open_source(std::stop_token stop) {
  return registry.open_source(settings.source, source_context(home, settings, ledger),
                              std::move(stop));
}

std::unique_ptr<Target> Pipeline::join_target(std::stop_token stop) const {
  auto target = registry.open_target(settings.target, std::move(stop));
  target->join(lease);
  return target;
}

void Pipeline::persist(const std::function<void()>& work, const std::stop_token& stop,
                       const std::function<bool(int)>& may_retry) {
  constexpr Duration kFirstPause = 100ms;
  constexpr Duration kLongestPause = 5s;
  constexpr Duration kRecovered = 30s;
  Duration pause = kFirstPause;
  std::string reported;
  for (int failures = 1;; ++failures) {
    const UnixMicros started = clock.now();
    try {
      return work();
    } catch (const Error& error) {
      if (!error.is_transient() || (may_retry && !may_retry(failures))) throw;
      throw_if_stopped(stop);
      if (Duration(clock.now() - started) > kRecovered) {
        pause = kFirstPause;
        reported.clear();
      }
      monitor.record_error(error);
      if (std::exchange(reported, error.what()) != error.what()) {
        log::warn(fmt::format("{}: {}; trying again", error.failure(), error.cause()));
      }
    }
    clock.sleep(pause, stop);
    pause = std::min(pause * 3 / 2, kLongestPause);
  }
}

}  // namespace strait
