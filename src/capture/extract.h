#pragma once

#include <functional>
#include <memory>

#include "base/wakeup.h"
#include "engine/source.h"
#include "trail/trail.h"

namespace strait {

inline constexpr std::chrono::seconds kHeartbeatInterval{1};

/// What one sync of the trail made durable.
struct CapturedBatch {
  Position resume;
  uint64_t transactions = 0;  ///< Those with changes.
  uint64_t changes = 0;
};

struct ExtractContext {
  std::function<std::unique_ptr<Source>(std::stop_token)> open_source;
  TrailWriter& trail;
  Clock& clock;

  uint64_t run;           ///< Goes into each heartbeat.
  Wakeup& heartbeat_now;  ///< Ring it to send one ahead of time.

  /// Called after each sync. While it blocks, capture pauses and the source keeps its log.
  std::function<void(const CapturedBatch&, const std::stop_token&)> on_durable;
};

/// Copies the source's committed transactions to the trail, from where the trail ends, and tells
/// the source what it may discard. Ends only by throwing; then drop the trail's writer.
[[noreturn]] void run_extract(const ExtractContext& context, const std::stop_token& stop);

}  // namespace strait
