#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "base/wakeup.h"
#include "capture/gate.h"
#include "engine/source.h"
#include "mapping/discard_file.h"
#include "model/operation_counts.h"
#include "trail/trail.h"

namespace strait {

inline constexpr std::chrono::seconds kHeartbeatInterval{1};

/// What one sync of the trails covered.
struct CapturedBatch {
  Position resume;            ///< Durable in every trail.
  uint64_t transactions = 0;  ///< Those with changes, in each trail.
  uint64_t changes = 0;
  uint64_t discards = 0;
  TableCounts tables;
  LastCommit last;
  bool is_current = false;  ///< It has a heartbeat of this run.
  bool suspends = false;    ///< An event action asks to wait for the operator.
};

struct ExtractOutput {
  TrailWriter* writer = nullptr;
  size_t number = 0;  ///< As TableRule::trail has it.
  std::string name;   ///< For statistics.
};

struct ExtractContext {
  /// The changes from a resume position on, or from somewhat before. An empty chunk is their end.
  std::function<std::unique_ptr<ChangeStream>(const Position&, std::stop_token)> open_stream;
  std::vector<ExtractOutput> trails;

  const RuleSet& rules;
  const std::map<TableId, TableName>& tables;  ///< As for ChunkMapper.
  bool has_other_tables = false;               ///< The stream has more than the rules take.
  Environment& environment;
  FileSystem& files;
  DiscardOptions discards;  ///< Of trail 0. That of trail 1 ends in `-2`, and so on.

  std::string scratch_directory;
  UnixMicros last_stamp = 0;  ///< For a node: of its trail.

  Position floor;  ///< What commits before it is passed over.
  FirstWanted first;
  std::function<void(const Gate&)> on_first;  ///< Once that is found, and before it is written.
  std::optional<UnixMicros> end_time;         ///< It ends before the first commit after this.

  Clock& clock;
  uint64_t run = 0;                 ///< Goes into each heartbeat.
  Wakeup* heartbeat_now = nullptr;  ///< Ring it to send one early. Null to send none at all.
  const std::atomic<uint64_t>* rollovers = nullptr;  ///< Each one more starts new files.

  /// Called after each sync, and returns whether to go on. While it blocks, capture pauses and the
  /// source keeps its log.
  std::function<bool(const CapturedBatch&, const std::stop_token&)> on_durable;
};

enum class ExtractEnd { asked, event, end_of_input };

/// Copies committed transactions to the trails, each from where it ends, and tells the stream what
/// it may discard. After it throws, drop the trails' writers.
ExtractEnd run_extract(const ExtractContext& context, const std::stop_token& stop);

}  // namespace strait
