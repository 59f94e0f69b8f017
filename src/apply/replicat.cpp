#include "apply/replicat.h"

#include <fmt/core.h>

#include <algorithm>
#include "apply/converge/converger.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "mapping/binding.h"

namespace strait {

using Action = ErrorResponse::Action;

/// Beyond these, the wait is shown as a passing fault.
constexpr int kMostContentions = 30;
constexpr UnixMicros kBetweenBareCommits = 1'000'000;
constexpr UnixMicros kBetweenLooksAtPeers = 50'000;

/// By weight. Batches are spread from one that reaches the first, until one falls below the second.
constexpr uint64_t kStartsSpreading = 20'000;
constexpr uint64_t kKeepsSpreading = 1000;
constexpr UnixMicros kBetweenNotesOnLanes = 60'000'000;

/// Where nothing is merged, a larger one would only hold more memory.
constexpr size_t kLargestUnmergedBatch = 2 << 20;

void require_same_trail(const Checkpoint& checkpoint, const std::string& trail_id) {
  if (checkpoint.trail_id.empty() || checkpoint.trail_id == trail_id) return;
  throw Error("cannot resume from the target's checkpoint",
              "the trail that it refers to is not in this home",
              "restore the home's dirdat folder, or run the same command with --reload '*' to "
              "copy every table afresh");
}

ReplicatState parse_replicat_state(const TargetState& stored) {
  return {stored.checkpoint, StateBook(parse_table_states(stored), parse_left_tables(stored)),
          parse_partial_transaction(stored)};
}

Replicat::Replicat(const ReplicatContext& context, ReplicatState state, ReplicatOptions options)
    : context_(context),
      options_(std::move(options)),
      checkpoint_(std::move(state.checkpoint)),
      book_(std::move(state.tables)),
      partial_(std::move(state.partial)),
      lanes_(context.target, context.lanes, partial_),
      follower_(context.target, context.rules, book_ ? &*book_ : nullptr, options_.following,
                options_.source_default_schema, *options_.clock, options_.stop),
      ddl_commits_(context.target.traits().ddl_commits),
      cursor_(context.trail),
      origin_(context.rules.loops),
      committed_memory_(context.environment.memory) {
  require_same_trail(checkpoint_, context.trail.trail_id());
  if (context.target.traits().is_stream)
    options_.batch_size = std::min(options_.batch_size, kLargestUnmergedBatch);
  checkpoint_.trail_id = context.trail.trail_id();
  context.environment.session = &context.target;
  context.environment.in_transaction = true;
  const RuleSet& rules = context.rules;
  if (rules.node || std::ranges::any_of(rules.rules, [](const TableRule& rule) {
        return rule.conflicts.is_given();
      }))
    conflicts_.emplace(context.target, *options_.clock);
  if (rules.node) {
    ensure(context.node != nullptr, "the Replicat of a node has its context");
    converger_ = std::make_unique<Converger>(context.target, rules, *context.node, *conflicts_,
                                             *options_.clock, options_.stop);
  }
  rewind();
}

Replicat::~Replicat() = default;

void Replicat::rewind() {
  context_.environment.memory = committed_memory_;
  if (converger_) converger_->note_rollback();
  if (conflicts_) conflicts_->counts = committed_conflicts_;
  applier_.reset();
  if (book_) book_->roll_back();
  applier_.emplace(
      context_.target,
      Routing{context_.rules, book_ ? &book_->states() : nullptr, options_.source_default_schema,
              false, false, converger_.get(), conflicts_ ? &*conflicts_ : nullptr, &lanes_},
      context_.environment, context_.discards);
  cursor_.seek(trail_position());
}

void Replicat::wait() {
  if (!due_at_) return context_.trail.wait(options_.stop);
  options_.clock->sleep(Duration(std::max<UnixMicros>(*due_at_ - options_.clock->now(), 0)),
                        options_.stop);
}

Replicat::Attempt Replicat::first_attempt() const {
  // An operator may turn HANDLECOLLISIONS on while it runs.
  if (!lanes_.has_others() || !partial_.position.empty() || applier_->tolerates_errors())
    return {options_.mode};
  return {.mode = options_.mode,
          .spread = spread_weight_ >= kKeepsSpreading ? Spread::now : Spread::if_large};
}

std::optional<AppliedBatch> Replicat::apply_next() {
  committed_discards_ = context_.discards.mark();
  Attempt attempt = first_attempt();
  AppliedBatch batch;
  int retries = 0;
  int contentions = 0;
  for (bool replayed = false;; replayed = attempt.spread != Spread::now) {
    const auto roll_back = [&] {
      context_.target.rollback();
      lanes_.roll_back();
      context_.discards.go_back_to(committed_discards_);
    };
    try {
      const Outcome outcome = write(attempt);
      if (outcome == Outcome::idle) return std::nullopt;
      if (outcome == Outcome::written) {
        batch = commit(attempt);
        batch.replayed = replayed;
        break;
      }
      roll_back();
      attempt = outcome == Outcome::worth_spreading
                    ? Attempt{.mode = attempt.mode, .spread = Spread::now}
                    : Attempt{attempt.mode, attempt.transactions_begun - 1};
    } catch (const ChangeFailed& failure) {
      roll_back();
      attempt = after_failure(attempt, failure, retries);
    } catch (const Error& error) {
      const bool was_spread = attempt.spread == Spread::now;
      // Between lanes, and where applications write too, to lose a lock is nothing unusual.
      const bool tries_again = error.is_contention() &&
                               (was_spread || (conflicts_ && ++contentions <= kMostContentions));
      if ((error.is_transient() && !tries_again) || cursor_.has_failed()) throw;
      roll_back();
      if (was_spread) {
        attempt = without_lanes(error);
      } else if (tries_again) {
        attempt = {attempt.mode,
                   std::max<uint64_t>(attempt.transactions_begun / (contentions > 1 ? 2 : 1), 1)};
      } else {
        attempt = after_error(attempt, error, retries);
      }
    }
    rewind();
  }
  spread_weight_ = attempt.spread == Spread::now ? attempt.weight : 0;
  applier_->events().conclude();
  return batch;
}

Replicat::Attempt Replicat::without_lanes(const Error& error) {
  if (const UnixMicros now = options_.clock->now();
      std::abs(now - told_of_lanes_at_) >= kBetweenNotesOnLanes) {
    told_of_lanes_at_ = now;
    log::info("a batch goes over one connection, because " + error.cause());
  }
  return {options_.mode};
}

Replicat::Attempt Replicat::after_error(const Attempt& failed, const Error& error, int& retries) {
  const uint64_t begun = failed.transactions_begun;
  if (failed.mode == ApplyMode::ordered && begun <= 1) {
    if (begun == 0) throw Error(error);
    return after_failure(failed, applier_->blame_transaction(error), retries);
  }
  if (applier_->router().planner().reordering().tried) {
    may_reorder_ = false;
    return {ApplyMode::merged};
  }
  return {ApplyMode::ordered,
          std::max<uint64_t>(failed.mode == ApplyMode::merged ? begun : begun / 2, 1)};
}

Replicat::Attempt Replicat::after_failure(const Attempt& failed, const ChangeFailed& failure,
                                          int& retries) {
  const ErrorResponse& response = failure.response;
  const bool was_set_aside = failed.set_aside && failed.set_aside->position == failure.position;
  const bool sets_aside = response.action == Action::discard_transaction ||
                          response.action == Action::divert_transaction;
  if (sets_aside && (!was_set_aside || response.action < failed.set_aside->response.action))
    return {failed.mode, failure.number, failure};
  if (failure.number > 1) return {failed.mode, failure.number - 1};
  if (response.action == Action::retry && retries++ < response.retries) {
    log::warn(fmt::format("{}: {}; retry {} of {}", failure.failure(), failure.cause(), retries,
                          response.retries));
    options_.clock->sleep(response.delay, options_.stop);
    return {failed.mode, 1};
  }
  throw Error(failure.failure(),
              fmt::format("{} (at source transaction {}, position {}; all before it is applied)",
                          failure.cause(), failure.transaction_id, failure.position),
              failure.remedy());
}

Replicat::Outcome Replicat::write(Attempt& attempt) try {
  attempt.end = checkpoint_;
  applier_->mode = attempt.mode;
  applier_->router().planner().reordering() = {.allowed = may_reorder_};
  due_at_.reset();
  has_ended_ = false;
  Events& events = applier_->events();
  while (attempt.in_transaction || !attempt.filled) {
    const Record* record = cursor_.next();
    if (record == nullptr) break;
    if (record->kind == RecordKind::begin && ends_before(attempt, record->transaction)) {
      cursor_.put_back();
      break;
    }
    if (record->kind == RecordKind::progress && !attempt.started && passes_over_progress())
      continue;
    if (!std::exchange(attempt.started, true))
      attempt.spread == Spread::now ? lanes_.begin(checkpoint_) : context_.target.begin();
    take(attempt, *record);
    if (attempt.spread == Spread::if_large && attempt.weight >= kStartsSpreading)
      return Outcome::worth_spreading;
    if (record->kind == RecordKind::commit) {
      if (std::exchange(events.commit_before, false) && attempt.transactions_begun > 1)
        return Outcome::needs_commit_first;
      if (events.commit_after) break;
    }
    if (cursor_.at_block_end() &&
        cursor_.held_bytes() + applier_->held_bytes() >= options_.batch_size) {
      attempt.filled = true;
      applier_->flush();
      cursor_.release();
    }
  }
  if (!attempt.started) {
    cursor_.release();
    return Outcome::idle;
  }
  ensure(!attempt.in_transaction, "the readable part of a trail ends between transactions");
  applier_->flush();
  cursor_.release();
  // From the start of a block, the next batch tells by the resume position what is done.
  attempt.end.trail_sequence = cursor_.position().sequence;
  attempt.end.trail_offset = cursor_.position().offset;
  return Outcome::written;
} catch (const MalformedBytes& error) {
  throw cursor_.malformed(error);
}

/// Where the target is captured too, each commit comes back as progress, so to commit all of that
/// would keep two idle databases busy for ever. The next transaction moves the checkpoint instead.
bool Replicat::passes_over_progress() {
  if (options_.following.is_aside) return false;
  const UnixMicros now = options_.clock->now();
  if (converger_ || std::abs(now - progress_committed_at_) < kBetweenBareCommits) return true;
  progress_committed_at_ = now;
  return false;
}

bool Replicat::ends_before(const Attempt& attempt, const TransactionHeader& next) {
  if (attempt.transactions_begun == attempt.transaction_limit ||
      attempt.operations >= options_.group_operations || applier_->wants_commit())
    return true;
  if (next.position < checkpoint_.resume) return false;
  if (converger_ && converger_->must_wait()) {
    due_at_ = options_.clock->now() + kBetweenLooksAtPeers;
    return true;
  }
  has_ended_ = options_.end_time && next.commit_time > *options_.end_time;
  if (has_ended_ || options_.delay == Duration::zero()) return has_ended_;
  const UnixMicros due_at = next.commit_time + options_.delay.count();
  if (due_at > options_.clock->now()) due_at_ = due_at;
  return due_at_.has_value();
}

void Replicat::take(Attempt& attempt, const Record& record) {
  if (record.kind == RecordKind::begin) {
    if (record.transaction.position < checkpoint_.resume) return;
    attempt.in_transaction = true;
    ++attempt.transactions_begun;
    attempt.records = 0;
    attempt.records_done_before =
        record.transaction.position == partial_.position ? partial_.records : 0;
    applier_->begin_transaction(record.transaction);
    origin_.begin();
    applier_->context.is_replicated = origin_.is_replicated();
    if (converger_) converger_->begin_transaction(record.transaction);
    attempt.last = {record.transaction.csn, record.transaction.commit_time};
    if (record.transaction.position == options_.skipped) applier_->skip_transaction();
    if (attempt.set_aside && attempt.set_aside->position == record.transaction.position)
      applier_->set_aside(*attempt.set_aside);
  } else if (record.kind == RecordKind::commit || record.kind == RecordKind::progress) {
    if (record.position > attempt.end.resume) attempt.end.resume = record.position;
    if (!std::exchange(attempt.in_transaction, false)) return;
    applier_->end_transaction();
    if (converger_) converger_->end_transaction();
  } else if (!attempt.in_transaction) {
    return;
  } else if (record.kind == RecordKind::heartbeat) {
    attempt.heartbeat = record.heartbeat;
  } else if (record.kind == RecordKind::mark) {
    const Mark mark = parse_mark(record.text);
    origin_.note(mark);
    applier_->context.is_replicated = origin_.is_replicated();
    if (converger_) converger_->take_mark(mark);
  } else {
    if (record.kind != RecordKind::counter && record.kind != RecordKind::reshape) {
      ++applier_->context.rank;
      if (converger_) converger_->note_change(record.kind);
    }
    if (++attempt.records > attempt.records_done_before) take_change(attempt, record);
  }
}

void Replicat::take_change(Attempt& attempt, const Record& record) {
  if (record.kind == RecordKind::counter) {
    context_.target.await_writes();  // So that no earlier write's failure passes for the counter's.
    return follower_.advance(parse_counter(record.text));
  }
  if (record.kind == RecordKind::ddl) {
    if (!context_.rules.ddl.takes_origin(applier_->context.is_replicated)) return;
    const SchemaChange change = parse_change(record.text);
    return change_schema(attempt, attempt.records,
                         [&](const FollowedStep& step) { follower_.follow(change, step); });
  }
  ++attempt.operations;
  attempt.weight += 1 + (is_row_change(record.kind) ? record.after.size() / 1024 : 0);
  ChangeContext& context = applier_->context;
  context.is_last = cursor_.commit_follows();
  context.file_sequence = cursor_.block_start().sequence;
  context.file_offset = cursor_.block_start().offset;
  applier_->router().use_schemas(cursor_.schemas());
  if (follower_.infers() && record.kind == RecordKind::truncate) {
    for (const SchemaSlot slot : record.slots) adapt_to(attempt, record, slot);
  } else if (follower_.infers() && record.kind != RecordKind::diverge) {
    adapt_to(attempt, record, record.slot);
  }
  applier_->add(record);
}

void Replicat::adapt_to(Attempt& attempt, const Record& record, SchemaSlot slot) {
  const bool is_from_catalog = record.kind == RecordKind::reshape;
  const SchemaRef& schema = applier_->router().schema(slot);
  for (const TableRouter::Destination* to : applier_->router().destinations(slot)) {
    if ((to->bound == schema && !is_from_catalog) || !to->stored_as ||
        applier_->context.transaction.position < to->takes_from)
      continue;
    const TableSchema& known = *to->state.schema;
    if (is_from_catalog ? known.columns == schema->columns : same_columns(known, *schema)) continue;
    return change_schema(attempt, attempt.records - 1,
                         [&, seen = schema](const FollowedStep& step) {
                           follower_.adapt(*seen, is_from_catalog, step);
                         });
  }
}

void Replicat::change_schema(Attempt& attempt, uint64_t records_done,
                             const std::function<void(const FollowedStep&)>& change) {
  Target& target = context_.target;
  lanes_.require_one("it has a schema change");
  attempt.spread = Spread::never;
  applier_->flush();
  target.await_writes();
  const TransactionHeader& transaction = applier_->context.transaction;
  is_between_parts_ = has_parts_ = false;
  try {
    change({transaction, attempt.records, applier_->context.rank,
            transaction.position == options_.skipped, converger_ && converger_->is_echo(),
            [&](const TableName& table) { return announce(attempt, table); },
            [&] {
              if (std::exchange(is_between_parts_, false)) target.begin();
            }});
  } catch (const Error& error) {
    if (error.is_transient()) throw;
    throw applier_->fail_transaction(error, {});
  }
  failpoint("apply.after_ddl");
  if (is_between_parts_) target.begin();
  applier_->restate(book_ ? book_->write(target) : std::set<TableId>());
  if (has_parts_) {
    commit_part(attempt, {Position(transaction.position), records_done});
    target.begin();
  }
  ++attempt.schema_changes;
  attempt.filled = true;
}

bool Replicat::announce(const Attempt& attempt, const TableName& table) {
  if (!ddl_commits_) return false;
  PartialTransaction intent{Position(applier_->context.transaction.position), attempt.records - 1};
  if (partial_.position == intent.position && partial_.records == intent.records) intent = partial_;
  const std::string layout = layout_of(context_.target.describe(table));
  const bool was_begun = intent.layouts.emplace(table.display(), layout).first->second != layout;
  if (is_between_parts_) context_.target.begin();
  commit_part(attempt, std::move(intent));
  is_between_parts_ = has_parts_ = true;
  failpoint("apply.before_ddl");
  return was_begun;
}

void Replicat::commit_part(const Attempt& attempt, PartialTransaction partial) {
  context_.discards.sync();
  partial.discards_size = context_.discards.mark().size;
  context_.target.save_table_state(kNoTable, serialize_partial_transaction(partial));
  commit_at(attempt.end, true);
  partial_ = std::move(partial);
  committed_discards_ = context_.discards.mark();
}

bool Replicat::commit_at(const Checkpoint& checkpoint, bool is_durable) {
  if (converger_) is_durable |= converger_->conclude(applier_->router().planner());
  if (conflicts_) conflicts_->count_parked(false);
  context_.target.commit(checkpoint, is_durable ? Durability::durable : Durability::deferred);
  checkpoint_ = checkpoint;
  committed_memory_ = context_.environment.memory;
  if (conflicts_) committed_conflicts_ = conflicts_->counts;
  if (converger_) converger_->note_commit(is_durable);
  if (book_) {
    book_->settle();
    applier_->router().report_accepted_schemas(*book_);
  }
  return is_durable;
}

AppliedBatch Replicat::commit(const Attempt& attempt) {
  const Events& events = applier_->events();
  context_.discards.sync();
  lanes_.commit_others();
  const bool ends_partial = !partial_.position.empty() && partial_.position < attempt.end.resume;
  if (ends_partial) context_.target.save_table_state(kNoTable, std::nullopt);
  failpoint("apply.before_commit");
  const bool durable = commit_at(
      attempt.end, attempt.end.trail_sequence != checkpoint_.trail_sequence || events.commit_after);
  failpoint("apply.after_commit");
  if (ends_partial) partial_ = {};
  ApplyTally tally = applier_->take_tally();
  for (const auto& [route, counts] : std::exchange(committed_conflicts_, {}))
    tally.tables[route] += counts;
  if (conflicts_) conflicts_->counts.clear();
  for (const auto& [route, counts] : context_.discards.unsettled_counts())
    tally.tables[route] += counts;
  return {std::move(tally),
          context_.discards.settle(),
          false,
          durable,
          events.stop,
          attempt.heartbeat,
          attempt.last,
          events.suspend,
          attempt.schema_changes,
          follower_.take_wish_for_review(),
          conflicts_ ? conflicts_->parked() : 0};
}

void Replicat::change_routes(const std::function<void(StateBook&)>& change) {
  change(book_.value());
  context_.target.begin();
  const std::set<TableId> changed = book_->write(context_.target);
  context_.target.commit(checkpoint_, Durability::durable);
  book_->settle();
  applier_->restate(changed);
}

void Replicat::make_durable() {
  context_.target.begin();
  context_.target.commit(checkpoint_, Durability::durable);
}

}  // namespace strait
