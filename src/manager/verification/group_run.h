#pragma once

#include <atomic>

#include "manager/verification/pair_run.h"
#include "manager/verification/partitions.h"

namespace strait::verification {

/// One group's part of a run. It holds the connections, and tries again after a passing fault.
/// Thread-safe. Methods throw Stopped.
class GroupRun {
 public:
  GroupRun(const RunContext& context, const XmlElement& group);

  /// Those that the request asks for. Call it once, first.
  [[nodiscard]] std::vector<ListedPair> list();

  [[nodiscard]] PairOutcome new_outcome(const ListedPair& pair) const;

  void compare(const ListedPair& pair, PairOutcome& outcome);

 private:
  Survey& survey(const CompareOptions& options);
  void with_retries(const std::function<void()>& step);

  const RunContext& context_;
  const XmlElement& group_;
  const Partitions partitions_;
  size_t pair_count_ = 1;
  std::mutex mutex_;

  /// By what decides their logins and how they wait for replication.
  std::map<std::pair<bool, Duration>, std::unique_ptr<Survey>> surveys_;

  /// The last fault outlasted its retries, so the next gets none.
  std::atomic<bool> seems_down_ = false;
};

}  // namespace strait::verification
