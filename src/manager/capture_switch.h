#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>

#include "model/schema.h"

namespace strait {

/// Lets a running pipeline give its capture other tables. Thread-safe.
class CaptureSwitch {
 public:
  using Tables = std::map<TableId, TableName>;

  /// Returns once no capture runs that began before the call.
  void set(Tables tables);

  /// Runs `capture`, and again whenever set() has stopped it.
  void run(const std::function<void(const Tables&, const std::stop_token&)>& capture,
           const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable ended_;
  Tables tables_;
  std::optional<std::stop_source> running_;
};

}  // namespace strait
