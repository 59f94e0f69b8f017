#pragma once

#include <mutex>
#include <thread>

#include "manager/pipeline.h"

namespace strait {

/// Loads the pending routes of a running pipeline while the others keep flowing. It is a small
/// pipeline of its own, with a lease, a checkpoint and states on the target, so it resumes as one
/// does: it copies, then applies the trail to its tables until it is level with the main Replicat,
/// which takes them over. For the main Replicat's thread.
class SideLoad {
 public:
  /// `from` is the main Replicat's checkpoint.
  SideLoad(Pipeline& pipeline, TableStates states, std::set<TableId> lacking_old_rows,
           Checkpoint from, const std::stop_token& stop);

  /// Its progress stays on the target.
  ~SideLoad() { stop_.request_stop(); }

  [[nodiscard]] bool has(TableId key) const { return keys_.contains(key); }

  /// Whether finish() would not take long for a Replicat that has come to `resume`.
  [[nodiscard]] bool is_level_with(const Position& resume);

  /// Brings its tables at least to `resume`, and returns their states, which are pending where they
  /// need another load. Throws what it failed with.
  [[nodiscard]] TableStates finish(const Position& resume);

 private:
  void work();
  void attempt();
  void catch_up(Target& target, const std::stop_token& stop);

  Pipeline& pipeline_;
  const PipelineRules rules_;
  const TableStates all_;
  const std::set<TableId> lacking_old_rows_;
  const Checkpoint from_;
  const Lease lease_;
  std::set<TableId> keys_;
  bool is_prepared_ = false;

  std::mutex mutex_;
  std::optional<Position> reached_;  ///< Set once it applies.
  bool is_idle_ = false;
  bool has_ended_ = false;
  std::optional<Position> goal_;
  std::stop_source has_goal_;
  TableStates result_;
  std::exception_ptr failure_;

  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::jthread thread_;
};

/// Under which a side load has its lease.
[[nodiscard]] inline std::string side_load_name(const PipelineSettings& settings) {
  return settings.id + '+';
}

/// The states, with those of an unfinished side load in place of the pending ones that it can
/// resume.
[[nodiscard]] TableStates with_progress_aside(Pipeline& pipeline, TableStates states,
                                              const std::stop_token& stop);

/// Discards what any side load has left on the target and in the home.
void forget_side_load(Pipeline& pipeline, const std::stop_token& stop);

}  // namespace strait
