#pragma once

#include "manager/operations.h"
#include "verify/report.h"

/// What is asked of a pipeline that may be running. Each runs it for the while if it is not.
namespace strait {

/// Loads the tables of these globs afresh while the others keep flowing, and returns their names
/// once they are live again.
std::vector<std::string> resync(const Registry& registry, const Home& home,
                                const std::vector<std::string>& globs, const std::stop_token& stop);

struct CutoverOptions {
  Duration quiet_time = std::chrono::seconds(2);  ///< For which the source must show no write.
  bool reverses = false;
  size_t jobs = 2;  ///< Of the compare.
};

struct CutoverReport {
  /// Why the target must not take over. The pipeline is then as it was, unless `has_stopped`.
  std::vector<Finding> obstacles;

  std::optional<CompareReport> comparison;
  bool has_stopped = false;
  size_t sequences = 0;
  std::vector<std::string> left_out;  ///< What the target lacks, and why.
  std::optional<std::string> reverse_home;

  [[nodiscard]] bool is_ready() const { return obstacles.empty(); }
};

/// Ends a migration. Only when the source is quiet and the copy proves equal does it stop the
/// pipeline and ready the target for writes.
[[nodiscard]] CutoverReport cutover(const Registry& registry, const Home& home,
                                    const CutoverOptions& options, const std::stop_token& stop);

}  // namespace strait
