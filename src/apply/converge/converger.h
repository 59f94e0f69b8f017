#pragma once

#include "apply/converge/local_writes.h"
#include "apply/converge/round.h"
#include "apply/replicat.h"

namespace strait {

/// Applies one peer's changes so that all nodes end with the same rows. docs/active-active.md has
/// the rules.
///
/// Changes are judged in rounds. A round locks its rows and commits a fence on another connection.
/// Once the node's own trail shows that fence, every earlier write to those rows has a version, and
/// every later write on the node will outrank the round's changes.
class Converger {
 public:
  /// Call it outside a transaction. The references must outlive it.
  Converger(Target& target, const RuleSet& rules, NodeContext node, ConflictLog& conflicts,
            Clock& clock, std::stop_token stop);

  /// Between the peer's transactions: the next needs changes of a third node that are not here yet.
  [[nodiscard]] bool must_wait();

  // The peer's trail, within a target transaction.
  void begin_transaction(const TransactionHeader& header);
  void take_mark(const Mark& mark);
  void note_change(RecordKind kind);
  void end_transaction();

  /// The current transaction is the mesh's own work on the peer.
  [[nodiscard]] bool is_echo() const { return is_echo_; }

  /// The change's rows must stay valid until settle().
  void add(ChangePlanner::Table& table, const ChangePlanner::Change& change, ApplyMode mode);

  /// Judges and writes all that was added.
  void settle(ChangePlanner& planner);

  /// Call it after settle(), once the table has been emptied.
  void note_truncate(const TableName& table);

  [[nodiscard]] size_t held_bytes() const { return round_ ? round_->held_bytes() : 0; }

  /// Call it after settle(), before a commit. Returns whether that must be durable.
  [[nodiscard]] bool conclude(ChangePlanner& planner);

  void note_commit(bool is_durable);
  void note_rollback();

 private:
  void hold();
  void require_peer(std::string_view name) const;
  void fence(Duration patience);
  void reach_local_writes();
  void run_round(ChangePlanner& planner, ApplyMode mode);
  void retry_parked(ChangePlanner& planner);
  [[nodiscard]] std::string lacking_node() const;

  /// Runs `chore` at most every `interval`, and for at most a tenth of the time.
  void now_and_then(UnixMicros& due, Duration interval, const std::function<void()>& chore);

  Target& target_;
  const RuleSet& rules_;
  const NodeRules& node_;
  NodeContext context_;
  ConflictLog& conflicts_;
  Clock& clock_;
  NodeRow row_;
  NodeState state_;
  VersionStore versions_;
  std::unique_ptr<TrailReader> local_reader_;
  LocalWrites local_;

  bool is_held_ = false;
  std::optional<Round> round_;
  ApplyMode mode_ = ApplyMode::merged;

  std::string peer_;
  std::shared_ptr<const Outlook> outlook_;  ///< The peer's, as of the last record.
  TransactionHeader header_;
  std::shared_ptr<const PeerTransaction> transaction_;  ///< Null until it is needed.
  bool has_origin_ = false;
  bool is_echo_ = false;
  bool has_changes_ = false;
  bool is_needed_ = false;  ///< What later writes come to depends on whether they have seen it.
  bool has_ddl_ = false;
  Rank highest_;  ///< Of the changes so far.
  Mark news_;

  bool may_have_to_wait_ = true;
  bool has_told_of_wait_ = false;
  UnixMicros waits_since_ = 0;
  bool is_level_ = false;  ///< The last fence came in time.
  Duration patience_;
  uint64_t released_sequence_ = 0;
  UnixMicros next_purge_ = 0;
  UnixMicros next_retry_ = 0;
};

}  // namespace strait
