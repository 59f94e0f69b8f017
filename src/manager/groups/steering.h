#pragma once

#include <atomic>
#include <condition_variable>

#include "manager/groups/activity.h"
#include "mapping/table_rule.h"
#include "transport/message.h"

namespace strait {

/// What an operator can ask of a running group, through its socket in dirpcs. Thread-safe.
class Steering {
 public:
  Steering(Activity& activity, const RuleSet& rules) : activity_(activity), rules_(rules) {}

  /// Answers requests, publishes the progress and keeps the schedule, until stopped.
  void run(const std::vector<ScheduledTask>& schedule, const std::stop_token& stop);

  /// Waits for SEND RESUME.
  void suspend(size_t lane, const std::stop_token& stop);

  /// Runs `work` afresh whenever a request changes its settings. It calls set_up_done().
  void restartably(const std::function<void(const std::stop_token&)>& work,
                   const std::stop_token& stop);
  void set_up_done();
  [[nodiscard]] bool was_asked_to_restart();

  /// The rules as SEND HANDLECOLLISIONS has left them.
  [[nodiscard]] RuleSet rules();

  std::atomic<uint64_t> rollovers = 0;
  transport::Traffic traffic;

 private:
  transport::Message answer(const transport::Message& request, const std::stop_token& stop);
  void handle_collisions(const std::string& tables, bool on);
  void restart(const std::stop_token& stop);

  Activity& activity_;
  const RuleSet& rules_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<size_t, bool> collisions_;  ///< By the rule's index.
  size_t suspended_ = 0;
  uint64_t resumes_ = 0;
  std::optional<std::stop_source> run_;
  uint64_t restarts_asked_ = 0;
  uint64_t restarts_begun_ = 0;
  uint64_t restarts_done_ = 0;
};

[[nodiscard]] inline std::string socket_path(const Home& home, const std::string& group) {
  return home.group_path("dirpcs", group, ".sock");
}

/// A link to a group or to Manager; null when it is not running.
[[nodiscard]] std::unique_ptr<transport::Link> call_process(const Home& home,
                                                            const std::string& group,
                                                            const std::stop_token& stop = {});

/// Sends it the signal. False when it is not running.
bool signal_process(const Home& home, const std::string& group, int signal);

}  // namespace strait
