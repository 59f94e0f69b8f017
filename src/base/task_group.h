#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

namespace strait {

/// Threads that stand or fall together: the first to fail stops the others. Not thread-safe,
/// except for stop().
class TaskGroup {
 public:
  /// A request on `parent` stops the group too.
  explicit TaskGroup(const std::stop_token& parent);

  /// Stops the tasks and waits for them.
  ~TaskGroup();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }
  void stop() { source_.request_stop(); }

  /// A task that throws Stopped has not failed.
  void spawn(std::function<void()> task);

  /// Waits for all tasks, and rethrows the first failure.
  void join();

 private:
  std::stop_source source_;
  std::stop_callback<std::function<void()>> on_parent_stop_;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

}  // namespace strait
