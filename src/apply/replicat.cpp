#include "apply/replicat.h"

#include <fmt/core.h>

#include "base/failpoint.h"

namespace strait {

void require_same_trail(const Checkpoint& checkpoint, const std::string& trail_id) {
  if (checkpoint.trail_id.empty() || checkpoint.trail_id == trail_id) return;
  throw Error("cannot resume from the target's checkpoint",
              "the trail that it refers to is not in this home",
              "restore the home's dirdat folder, or run the same command with --reload '*' to "
              "copy every table afresh");
}

Replicat::Replicat(Target& target, TrailReader& trail, Checkpoint checkpoint, TableStates states,
                   const ReplicatOptions& options)
    : target_(target),
      trail_(trail),
      options_(options),
      checkpoint_(std::move(checkpoint)),
      states_(std::move(states)) {
  require_same_trail(checkpoint_, trail.trail_id());
  checkpoint_.trail_id = trail.trail_id();
  rewind();
}

void Replicat::rewind() {
  router_.emplace(target_, states_, options_.unfit);
  held_blocks_.clear();
  held_block_bytes_ = 0;
  trail_.seek(trail_position());
}

std::optional<AppliedBatch> Replicat::apply_next() {
  Attempt attempt{options_.mode};
  for (bool replayed = false;; replayed = true) {
    try {
      if (!run(attempt)) return std::nullopt;
      attempt.batch.replayed = replayed;
      return attempt.batch;
    } catch (const Error& error) {
      if (error.is_transient() || trail_failed_) throw;
      target_.rollback();
      const uint64_t begun = attempt.transactions_begun;
      if (attempt.mode == ApplyMode::ordered && begun <= 1) {
        if (begun == 0) throw;
        throw Error(
            error.failure(),
            fmt::format("{} (at source transaction {}, position {}; all before it is applied)",
                        error.cause(), attempt.transaction_id, attempt.position),
            error.remedy());
      }
      if (router_->planner().reordering().tried) {
        may_reorder_ = false;
        attempt = {ApplyMode::merged};
      } else {
        const uint64_t limit = attempt.mode == ApplyMode::merged ? begun : begun / 2;
        attempt = {ApplyMode::ordered, std::max<uint64_t>(limit, 1)};
      }
      rewind();
    }
  }
}

bool Replicat::run(Attempt& attempt) {
  attempt.end = checkpoint_;
  router_->planner().reordering() = {.allowed = may_reorder_};
  bool started = false;
  bool whole_blocks = true;
  while (whole_blocks && (attempt.in_transaction || !attempt.filled)) {
    trail_failed_ = true;
    std::optional<TrailBlock> block = trail_.next();
    trail_failed_ = false;
    if (!block) break;
    if (!std::exchange(started, true)) target_.begin();
    held_block_bytes_ += block->chunk.records.size() + sizeof(TrailBlock);
    whole_blocks = apply_block(attempt, held_blocks_.emplace_back(std::move(*block)));
    if (held_block_bytes_ + router_->planner().held_bytes() >= options_.batch_size) {
      attempt.filled = true;
      write_held();
    }
  }
  if (!started) return false;
  ensure(!attempt.in_transaction, "the readable part of a trail ends between transactions");
  write_held();

  attempt.batch.altered_values = router_->planner().take_altered_values();
  attempt.batch.durable = attempt.end.trail_sequence != checkpoint_.trail_sequence;
  failpoint("apply.before_commit");
  target_.commit(attempt.end, attempt.batch.durable ? Durability::durable : Durability::deferred);
  failpoint("apply.after_commit");
  checkpoint_ = attempt.end;
  router_->report_accepted_schemas(states_);
  if (!whole_blocks) trail_.seek(trail_position());
  return true;
}

/// Returns false when the transaction limit ended the batch before the end of the block.
bool Replicat::apply_block(Attempt& attempt, const TrailBlock& block) try {
  router_->use_schemas(block.chunk.schemas);
  RecordReader records(block.chunk);
  const auto end_at = [&](TrailPosition position) {
    attempt.end.trail_sequence = position.sequence;
    attempt.end.trail_offset = position.offset;
  };
  while (const Record* record = records.next()) {
    if (record->kind == RecordKind::begin &&
        attempt.transactions_begun == attempt.transaction_limit) {
      // The next batch reads this block again, and tells by the resume position what is done.
      end_at(block.start);
      return false;
    }
    apply_record(attempt, *record);
  }
  if (!attempt.in_transaction) end_at(block.end);
  return true;
} catch (const MalformedBytes& error) {
  trail_failed_ = true;
  throw Error(fmt::format("cannot read the trail at {}", trail_.locate(block.start)), error.what(),
              "run the release of Strait that wrote it, or a later one");
}

void Replicat::apply_record(Attempt& attempt, const Record& record) {
  if (record.kind == RecordKind::begin) {
    if (record.transaction.position < checkpoint_.resume) return;
    attempt.in_transaction = true;
    attempt.position = record.transaction.position;
    attempt.transaction_id = record.transaction.transaction_id;
    ++attempt.transactions_begun;
  } else if (record.kind == RecordKind::commit || record.kind == RecordKind::progress) {
    if (record.position > attempt.end.resume) attempt.end.resume = record.position;
    attempt.in_transaction = false;
    if (std::exchange(attempt.transaction_has_changes, false)) ++attempt.batch.transactions;
  } else if (!attempt.in_transaction) {
    return;
  } else if (record.kind == RecordKind::heartbeat) {
    attempt.batch.heartbeat = record.heartbeat;
  } else if (router_->route(record, attempt.position, attempt.mode)) {
    attempt.transaction_has_changes = true;
    ++attempt.batch.changes;
  }
}

void Replicat::write_held() {
  router_->flush();
  held_blocks_.clear();
  held_block_bytes_ = 0;
}

void Replicat::make_durable() {
  target_.begin();
  target_.commit(checkpoint_, Durability::durable);
}

}  // namespace strait
