#pragma once

#include <mutex>

#include "apply/replicat.h"
#include "capture/extract.h"
#include "load/load.h"
#include "manager/status.h"

namespace strait {

/// Gathers a running pipeline's figures, and shows them on the terminal and in the home.
/// Thread-safe.
class Monitor {
 public:
  Monitor(Home home, Clock& clock);

  void enter(Status::Phase phase);
  void begin_load(std::vector<std::string> tables);
  void record(const CapturedBatch& batch);

  /// `current` tells that the batch ends with a heartbeat of this run, and all tables are live.
  void record(const AppliedBatch& batch, const Position& position, bool current);

  void record(const LogRetention& retention);
  void record_error(const std::exception& error);

  [[nodiscard]] LoadProgress& load_progress() { return load_; }
  [[nodiscard]] Status snapshot();

  /// Reports once a second until stopped.
  [[noreturn]] void run(bool shows_progress, const std::stop_token& stop);

 private:
  void measure(const Status& earlier, double seconds);
  void publish();
  [[nodiscard]] std::string progress_line() const;

  const Home home_;
  Clock& clock_;
  LoadProgress load_;
  std::mutex mutex_;
  Status status_;
  UnixMicros load_started_ = 0;

  std::mutex publishing_;  ///< Taken before `mutex_`, so that a slow disk holds up no batch.
};

}  // namespace strait
