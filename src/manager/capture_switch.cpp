#include "manager/capture_switch.h"

#include <absl/cleanup/cleanup.h>

#include "base/wait.h"

namespace strait {

void CaptureSwitch::set(Tables tables) {
  std::unique_lock lock(mutex_);
  tables_ = std::move(tables);
  std::optional<std::stop_source> earlier = running_;
  if (!earlier) return;
  earlier->request_stop();
  ended_.wait(lock, [&] { return running_ != earlier; });
}

void CaptureSwitch::run(const std::function<void(const Tables&, const std::stop_token&)>& capture,
                        const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    std::stop_source source = running_.emplace();
    const Tables tables = tables_;
    lock.unlock();
    const absl::Cleanup note_end = [&] {
      const std::lock_guard ending(mutex_);
      running_.reset();
      ended_.notify_all();
    };
    const std::stop_callback on_stop(stop, [&] { source.request_stop(); });
    try {
      return capture(tables, source.get_token());
    } catch (const Stopped&) {
      throw_if_stopped(stop);
    }
  }
}

}  // namespace strait
