#pragma once

#include <functional>
#include <memory>

#include "base/wakeup.h"
#include "engine/source.h"
#include "mapping/discard_file.h"
#include "trail/trail.h"

namespace strait {

inline constexpr std::chrono::seconds kHeartbeatInterval{1};

/// What one sync of the trails made durable.
struct CapturedBatch {
  Position resume;
  uint64_t transactions = 0;  ///< Those with changes, in each trail.
  uint64_t changes = 0;
  uint64_t discards = 0;
  bool is_current = false;  ///< It has a heartbeat of this run.
};

struct ExtractContext {
  std::function<std::unique_ptr<Source>(std::stop_token)> open_source;
  std::vector<TrailWriter*> trails;

  const RuleSet& rules;
  const std::map<TableId, TableName>& tables;  ///< As for ChunkMapper.
  Environment& environment;
  FileSystem& files;
  DiscardOptions discards;  ///< Of the first trail. The second's file ends in `-2`, and so on.

  Clock& clock;
  uint64_t run;           ///< Goes into each heartbeat.
  Wakeup& heartbeat_now;  ///< Ring it to send one ahead of time.

  /// Called after each sync, and returns whether to go on. While it blocks, capture pauses and the
  /// source keeps its log.
  std::function<bool(const CapturedBatch&, const std::stop_token&)> on_durable;
};

/// Copies the source's committed transactions to the trails, each from where it ends, and tells
/// the source what it may discard. Returns when an event action or `on_durable` says so. After it
/// throws, drop the trails' writers.
void run_extract(const ExtractContext& context, const std::stop_token& stop);

}  // namespace strait
