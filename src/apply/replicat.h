#pragma once

#include <deque>
#include <optional>

#include "apply/table_router.h"
#include "trail/trail.h"

namespace strait {

struct ReplicatOptions {
  /// Roughly the memory for held changes. A batch ends at the first commit past it, and a larger
  /// transaction is written in several rounds under one target commit.
  size_t batch_size = size_t{32} << 20;

  ApplyMode mode = ApplyMode::merged;
  UnfitPolicy unfit;
};

/// What one target commit covered.
struct AppliedBatch {
  uint64_t transactions = 0;  ///< Those that changed the target.
  uint64_t changes = 0;
  uint64_t altered_values = 0;
  bool replayed = false;  ///< A first attempt failed.
  bool durable = false;   ///< This and all before it would survive a crash of the target.
  std::optional<Heartbeat> heartbeat;  ///< The last one.
};

/// Throws unless `checkpoint` is new, or is a place in that trail.
void require_same_trail(const Checkpoint& checkpoint, const std::string& trail_id);

/// Applies a trail to a target exactly once: whole source transactions, committed with the
/// checkpoint.
///
/// A batch is whatever the trail holds, up to a limit, so it is one transaction on a quiet source
/// and many under a backlog. It is tried merged first. If that fails it is rolled back and tried in
/// source order; if that fails too, halved until one transaction fails alone. So everything before
/// a bad transaction is applied, and the error names it.
///
/// Commits do not wait for the target's disk, as the trail can replay what a crash forgets. The one
/// that enters a new trail file does, and only then may older files be purged.
class Replicat {
 public:
  /// `checkpoint` and `states` are as read from the target, which has joined its lease.
  Replicat(Target& target, TrailReader& trail, Checkpoint checkpoint, TableStates states,
           const ReplicatOptions& options = {});

  /// Applies and commits the next batch, or returns nullopt at the end of the trail. After it
  /// throws, start again from the target's stored state.
  [[nodiscard]] std::optional<AppliedBatch> apply_next();

  /// Makes all that was applied durable on the target.
  void make_durable();

  [[nodiscard]] const Checkpoint& checkpoint() const { return checkpoint_; }
  [[nodiscard]] TrailPosition trail_position() const {
    return {checkpoint_.trail_sequence, checkpoint_.trail_offset};
  }
  [[nodiscard]] const TableStates& states() const { return states_; }

 private:
  /// One try at one batch.
  struct Attempt {
    ApplyMode mode = ApplyMode::merged;
    uint64_t transaction_limit = UINT64_MAX;

    AppliedBatch batch;
    Checkpoint end;
    uint64_t transactions_begun = 0;
    bool filled = false;
    bool in_transaction = false;
    bool transaction_has_changes = false;
    Position position;  ///< Of the transaction begun last.
    uint64_t transaction_id = 0;
  };

  bool run(Attempt& attempt);
  bool apply_block(Attempt& attempt, const TrailBlock& block);
  void apply_record(Attempt& attempt, const Record& record);
  void write_held();
  void rewind();

  Target& target_;
  TrailReader& trail_;
  ReplicatOptions options_;
  Checkpoint checkpoint_;
  TableStates states_;
  std::optional<TableRouter> router_;
  std::deque<TrailBlock> held_blocks_;
  size_t held_block_bytes_ = 0;
  bool trail_failed_ = false;
  bool may_reorder_ = true;  ///< Until a batch fails that way, as its like would fail again.
};

}  // namespace strait
