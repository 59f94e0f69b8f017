#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/source.h"
#include "manager/proofs.h"

namespace strait {

/// A pipeline as `strait status` shows it. Counts are since the process started.
struct Status {
  enum class Phase { starting, loading, catching_up, streaming, stopped, failed };

  struct Flow {
    Position position;
    uint64_t transactions = 0;
    uint64_t changes = 0;
    double changes_per_second = 0;
  };
  struct Load {
    uint64_t rows = 0;
    uint64_t estimated_rows = 0;
    double rows_per_second = 0;
    std::optional<double> seconds_left;
    std::vector<std::string> tables;
  };
  struct Failure {
    std::string message;
    UnixMicros time = 0;
  };

  bool running = false;
  Phase phase = Phase::starting;
  std::string source;
  std::string target;
  Flow captured;
  Flow applied;
  uint64_t replayed_batches = 0;
  uint64_t schema_changes = 0;
  uint64_t altered_values = 0;  ///< By the policy for unfit values, in load and apply.
  uint64_t discards = 0;        ///< Changes and loaded rows that were set aside.
  uint64_t conflicts = 0;
  uint64_t parked = 0;  ///< Now on the target, whenever they came.
  Load load;
  std::optional<LogRetention> source_log;
  std::optional<Failure> last_error;

  /// When the last heartbeat that reached the target was sent, and how long it took.
  UnixMicros heartbeat_sent = 0;
  Duration heartbeat_delay{};

  /// Every table is live, with all that the source committed before this time.
  UnixMicros drained_at = 0;

  std::vector<Proof> proofs;  ///< Empty unless it has been verified continuously.

  std::shared_ptr<const Status> way_back;  ///< Of a pipeline that goes both ways.

  /// The last heartbeat's delay, or longer once the next is overdue.
  [[nodiscard]] double lag_seconds(UnixMicros now) const;
};

[[nodiscard]] std::string to_string(Status::Phase phase);
[[nodiscard]] std::string to_string(const Status::Load& load);

/// The JSON that `strait status --json` prints.
[[nodiscard]] std::string status_json(const Status& status, UnixMicros now);

void save_status(const Home& home, const Status& status);

/// A fresh Status when the file is missing or, as after a power cut, not intact.
[[nodiscard]] Status load_status(const Home& home);

}  // namespace strait
