#pragma once

#include <optional>

#include "apply/applier.h"
#include "apply/partial_transaction.h"
#include "apply/schema_follower.h"
#include "apply/trail_cursor.h"
#include "trail/file_trail.h"

namespace strait {

struct ReplicatOptions {
  /// Roughly the memory for held changes. A batch ends at the first commit past it, and a larger
  /// transaction is written in several rounds under one target commit.
  size_t batch_size = size_t{32} << 20;

  ApplyMode mode = ApplyMode::merged;
  uint64_t group_operations = UINT64_MAX;  ///< A batch also ends at the first commit past these.
  Duration delay{};                        ///< From a commit on the source to its apply.
  std::optional<UnixMicros> end_time;      ///< No transaction that commits later is applied.
  Position skipped;                        ///< Of a transaction that goes to the discards.
  std::optional<std::string> source_default_schema;
  FollowOptions following;
  Clock* clock = &system_clock();
  std::stop_token stop;
};

/// What a Replicat needs to be part of a node.
struct NodeContext {
  std::string owner;  ///< Names the Replicat for good.
  FileTrail local_trail;
  std::shared_ptr<Target>
      fences;  ///< A second connection to the target, which has joined the lease.
};

/// Under which it holds back the purge of that trail.
[[nodiscard]] inline std::string node_reader_name(const std::string& owner) {
  return "node-" + owner;
}

/// What a Replicat works with. All of it must outlive the Replicat.
struct ReplicatContext {
  Target& target;  ///< It has joined its lease.
  TrailReader& trail;
  const RuleSet& rules;
  Environment& environment;
  DiscardFile& discards;
  const NodeContext* node = nullptr;  ///< Needed when the rules have one.

  /// Further connections that have joined the lease, over which a backlog is spread. See Lanes.
  std::span<const std::unique_ptr<Target>> lanes;
};

/// What one target commit covered.
struct AppliedBatch : ApplyTally {
  uint64_t discards = 0;
  bool replayed = false;  ///< A first attempt failed.
  bool durable = false;   ///< This and all before it would survive a crash of the target.
  bool stops = false;     ///< An event action ends the group here.
  std::optional<Heartbeat> heartbeat;  ///< The last one.
  LastCommit last;
  bool suspends = false;  ///< An event action asks to wait for the operator.
  uint64_t schema_changes = 0;
  bool wants_review = false;  ///< A table has come to need a load, or may have.
  uint64_t parked = 0;        ///< Conflicts that wait on the target, of this batch or earlier.
};

/// What a target has stored of a Replicat.
struct ReplicatState {
  Checkpoint checkpoint;
  std::optional<StateBook> tables;  ///< Without them, see Routing.
  PartialTransaction partial;
};

/// For a pipeline's Replicat.
[[nodiscard]] ReplicatState parse_replicat_state(const TargetState& stored);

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
/// A transaction with a schema change ends its batch. Where DDL commits by itself, such a
/// transaction is committed in parts; see PartialTransaction.
///
/// Commits do not wait for the target's disk, as the trail can replay what a crash forgets. The one
/// that enters a new trail file does, and only then may older files be purged.
class Replicat {
 public:
  Replicat(const ReplicatContext& context, ReplicatState state, ReplicatOptions options = {});
  ~Replicat();

  /// Applies and commits the next batch, or returns nullopt when no transaction is due. After it
  /// throws, start again from the target's stored state.
  [[nodiscard]] std::optional<AppliedBatch> apply_next();

  /// Whether apply_next() found a transaction that has yet to wait out the delay.
  [[nodiscard]] bool is_deferring() const { return due_at_.has_value(); }

  /// Whether it found one past the end time.
  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// Returns when apply_next() has more to do. Throws Stopped.
  void wait();

  /// Makes all that was applied durable on the target.
  void make_durable();

  [[nodiscard]] const Checkpoint& checkpoint() const { return checkpoint_; }
  [[nodiscard]] TrailPosition trail_position() const {
    return {checkpoint_.trail_sequence, checkpoint_.trail_offset};
  }
  [[nodiscard]] const StateBook& book() const { return book_.value(); }

  /// Between batches: durably stores what `change` does to the routes, and goes on with them.
  void change_routes(const std::function<void(StateBook&)>& change);

 private:
  enum class Spread { never, if_large, now };

  /// One try at one batch.
  struct Attempt {
    ApplyMode mode = ApplyMode::merged;
    uint64_t transaction_limit = UINT64_MAX;
    std::optional<ChangeFailed> set_aside;
    Spread spread = Spread::never;

    Checkpoint end;
    std::optional<Heartbeat> heartbeat;
    LastCommit last;
    uint64_t transactions_begun = 0;
    uint64_t operations = 0;
    uint64_t weight = 0;  ///< One for each of those, and one more for each KiB that it writes.
    uint64_t schema_changes = 0;
    uint64_t records = 0;  ///< Of the current transaction.
    uint64_t records_done_before = 0;
    bool started = false;
    bool filled = false;
    bool in_transaction = false;
  };

  enum class Outcome { idle, written, needs_commit_first, worth_spreading };

  [[nodiscard]] Attempt first_attempt() const;
  Outcome write(Attempt& attempt);
  bool passes_over_progress();
  bool ends_before(const Attempt& attempt, const TransactionHeader& next);
  void take(Attempt& attempt, const Record& record);
  void take_change(Attempt& attempt, const Record& record);
  void adapt_to(Attempt& attempt, const Record& record, SchemaSlot slot);
  void change_schema(Attempt& attempt, uint64_t records_done,
                     const std::function<void(const FollowedStep&)>& change);
  bool announce(const Attempt& attempt, const TableName& table);
  void commit_part(const Attempt& attempt, PartialTransaction partial);
  /// Returns whether it was durable.
  bool commit_at(const Checkpoint& checkpoint, bool is_durable);
  AppliedBatch commit(const Attempt& attempt);
  Attempt without_lanes(const Error& error);
  Attempt after_error(const Attempt& failed, const Error& error, int& retries);
  Attempt after_failure(const Attempt& failed, const ChangeFailed& failure, int& retries);
  void rewind();

  ReplicatContext context_;
  ReplicatOptions options_;
  Checkpoint checkpoint_;
  std::optional<StateBook> book_;
  PartialTransaction partial_;
  Lanes lanes_;
  uint64_t spread_weight_ = 0;  ///< Of the last batch, if it was spread.
  UnixMicros told_of_lanes_at_ = 0;
  SchemaFollower follower_;
  const bool ddl_commits_;
  bool is_between_parts_ = false;
  bool has_parts_ = false;  ///< The current schema change has committed one.
  DiscardFile::Mark committed_discards_;
  TrailCursor cursor_;
  OriginJudge origin_;
  std::optional<ConflictLog> conflicts_;
  TableCounts committed_conflicts_;
  std::unique_ptr<Converger> converger_;
  std::optional<Applier> applier_;
  Memory committed_memory_;
  std::optional<UnixMicros> due_at_;
  UnixMicros progress_committed_at_ = 0;
  bool has_ended_ = false;
  bool may_reorder_ = true;  ///< Until a batch fails that way, as its like would fail again.
};

}  // namespace strait
