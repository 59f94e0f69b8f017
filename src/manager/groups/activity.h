#pragma once

#include <mutex>

#include "manager/groups/progress.h"
#include "manager/groups/statistics.h"

namespace strait {

/// Gathers what a running group does, and shows it in the home. Thread-safe.
///
/// A lane is a part of the work that moves by itself, such as one of a pump's outputs. The group's
/// progress is that of its slowest.
class Activity {
 public:
  /// The caller holds the group's lock.
  Activity(Home home, const GroupState& group);

  void start();
  void set_running();

  /// With an empty error, it has stopped cleanly.
  void finish(const std::string& error, bool is_done = false);

  void record(size_t lane, const TableCounts& tables, const LastCommit& last,
              const Position& resume);
  void note_read(size_t lane, TrailPosition place);
  void note_end(size_t lane);
  void note_source_log(std::string description);
  void note_written(const std::string& output, TrailPosition place);

  /// An empty reason lifts it.
  void note_hindrance(size_t lane, std::string reason);

  void publish(Durability durability = Durability::deferred);

  /// With `resets`, the latest period then starts afresh.
  [[nodiscard]] Statistics statistics(bool resets = false);
  void report_statistics();
  void roll_report() const;

  const Home home;
  const GroupState group;  ///< As of the start.

 private:
  struct Lane {
    LastCommit last;
    Duration lag{};
    UnixMicros updated = 0;
    Position resume;
    std::optional<TrailPosition> read;
    bool is_at_end = false;
    std::string hindrance;
  };

  Lane& lane(size_t index);
  void merge_lanes(UnixMicros now);

  std::mutex publishing_;  ///< Taken before `mutex_`, so that a slow disk holds up no batch.
  std::mutex mutex_;
  Progress progress_;
  std::map<size_t, Lane> lanes_;
  Statistics statistics_;
};

/// `E1.rpt` becomes `E10.rpt`, which becomes `E11.rpt`, up to `E19.rpt`.
void roll_report(const Home& home, const std::string& report);

/// What monitoring scripts look for in dirpcs. `suffix` is `.pce`, `.pcr` or `.pcm`.
void write_process_file(const Home& home, const char* program, const std::string& group,
                        const char* suffix);

}  // namespace strait
