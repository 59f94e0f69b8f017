#pragma once

#include <future>

#include "manager/operations.h"

namespace strait {

/// The home's pipeline at work: in the process that runs it, or else in this one for as long as
/// this lives.
class PipelineRun {
 public:
  /// Has the tables of `reload`, which are globs, loaded afresh.
  PipelineRun(const Registry& registry, const Home& home, std::vector<std::string> reload,
              const std::stop_token& stop);
  ~PipelineRun() { own_stop_.request_stop(); }

  /// Waits until every table is loaded and has all that was committed before the call. Throws if
  /// the pipeline ends first.
  Status drain();

  /// Stops the pipeline, wherever it runs.
  void end();

 private:
  void require_running();

  const Home home_;
  std::stop_token stop_;
  std::stop_source own_stop_;
  std::future<void> own_run_;
};

}  // namespace strait
