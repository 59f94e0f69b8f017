#pragma once

#include <functional>

#include "base/wakeup.h"
#include "engine/registry.h"
#include "manager/file_ledger.h"
#include "manager/monitor.h"
#include "manager/operations.h"
#include "manager/settings.h"

namespace strait {

/// What the parts of one running pipeline share. Thread-safe.
struct Pipeline {
  const Registry& registry;
  const Home& home;
  const ReplicateOptions& options;
  const PipelineSettings settings;
  const Lease lease;
  const uint64_t run;  ///< Tells this process's heartbeats from those of earlier ones.
  Clock& clock;
  FileLedger ledger;
  Monitor monitor;
  Wakeup heartbeat_now;

  [[nodiscard]] std::unique_ptr<Source> open_source(std::stop_token stop);

  /// A connection that has joined the lease.
  [[nodiscard]] std::unique_ptr<Target> join_target(std::stop_token stop) const;

  /// Runs `work` again after each passing fault, with growing pauses, for as long as `may_retry`
  /// says so given the number of failures in a row.
  void persist(const std::function<void()>& work, const std::stop_token& stop,
               const std::function<bool(int)>& may_retry = {});
};

/// Checks both databases and readies them, the home and the trail. `established` tells whether the
/// home has this pipeline's settings, and is set once it does.
void set_up(Pipeline& pipeline, const TableFilter& earlier_filter, bool& established,
            const std::stop_token& stop);

/// From the source to the trail. Ends only by throwing.
void capture(Pipeline& pipeline, const std::stop_token& stop);

/// Loads, then applies the trail. Returns only with the option until_caught_up.
void deliver(Pipeline& pipeline, const std::stop_token& stop);

/// Reports the log that the source keeps for us, and tables that appear. Ends only when stopped.
void watch_source(Pipeline& pipeline, const std::stop_token& stop);

/// The name under which apply holds back the purge of the trail.
inline constexpr const char* kTrailReader = "replicat";

}  // namespace strait
