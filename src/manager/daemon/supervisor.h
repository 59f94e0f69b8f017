#pragma once

#include <mutex>

#include "manager/groups/progress.h"

namespace strait {

/// Starts groups and watches them. It knows a group by its lock, so it adopts those that an earlier
/// Manager started. Thread-safe.
class Supervisor {
 public:
  Supervisor(Home home, const ManagerSettings& settings)
      : home_(std::move(home)), settings_(settings) {}

  /// Returns once the group has taken over. `trail` is for a task.
  void start(const GroupState& group, const std::string& trail = {});

  /// AUTOSTART.
  void start_all();

  /// AUTORESTART and the lag thresholds, until stopped.
  [[noreturn]] void run(const std::stop_token& stop);

 private:
  struct Watch {
    UnixMicros reported_run = 0;  ///< The start of the run whose abend was last logged.
    std::optional<UnixMicros> restart_at;
    uint64_t restarts = 0;
    UnixMicros first_restart = 0;
  };

  void try_to_start(const GroupState& group);
  void look_at(const GroupState& group, bool reports_lag);
  void plan_restart(const GroupState& group, Watch& watch) const;
  void report_lag(const GroupState& group, const Progress& progress) const;

  const Home home_;
  const ManagerSettings& settings_;
  std::map<std::string, Watch> watches_;  ///< Only for run().

  std::mutex mutex_;  ///< One start at a time, so that each collects its own child.
};

[[nodiscard]] bool is_running(const Home& home, const GroupState& group);

/// Stops it as the operator's wish, and waits for that. False when it was not running.
bool stop_process(const Home& home, const GroupState& group, bool kills);

/// As `02:00:05`.
[[nodiscard]] std::string format_elapsed(Duration time);

}  // namespace strait
