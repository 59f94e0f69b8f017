#include "apply/converge/converger.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/failpoint.h"
#include "base/log.h"
#include "base/random_id.h"
#include "mapping/binding.h"
#include "trail/search.h"

namespace strait {
namespace {

using namespace std::chrono_literals;

/// How long rows stay locked for a fence. It grows while fences are late.
constexpr Duration kUsualPatience = 2s;
constexpr Duration kLongestPatience = 30s;

constexpr size_t kMostRetriedRows = 1000;

Error overtaken(std::string cause) {
  return {"cannot apply a peer's changes yet",
          std::move(cause),
          "keep the Extract of this database running",
          Retry::automatic,
          {sqlstate::kContention}};
}

/// Also keeps the trail from there on, unless the reader is known already.
TrailPosition enlist_reader(const FileTrail& trail, const std::string& reader) {
  const TrailPosition start =
      trail::find_resume(trail.directory(), trail::oldest_resume(trail.directory()));
  if (!trail.checkpoint(reader)) trail.save_checkpoint(reader, start);
  return start;
}

}  // namespace

Converger::Converger(Target& target, const RuleSet& rules, NodeContext node, ConflictLog& conflicts,
                     Clock& clock, std::stop_token stop)
    : target_(target),
      rules_(rules),
      node_(rules.node.value()),
      context_(std::move(node)),
      conflicts_(conflicts),
      clock_(clock),
      row_(target, node_),
      versions_(target, node_, state_),
      local_reader_(context_.local_trail.open_reader()),
      local_({target, rules, *local_reader_,
              enlist_reader(context_.local_trail, node_reader_name(context_.owner)), state_,
              versions_, conflicts, clock, std::move(stop)}),
      patience_(kUsualPatience) {
  require_delta_columns(target, rules);
  require_steady_rules(target, rules);
}

void Converger::hold() {
  if (is_held_) return;
  state_ = row_.lock();
  state_.rules = judging_rules(rules_);
  is_held_ = true;
  local_.go_to_stored_position();
}

std::string Converger::lacking_node() const {
  for (const auto& [name, stamp] : outlook_->needs) {
    const auto peer = state_.peers.find(name);
    if (std::ranges::count(node_.peers, name) > 0 &&
        (peer == state_.peers.end() ? 0 : peer->second.applied) < stamp)
      return name;
  }
  return {};
}

bool Converger::must_wait() {
  if (!may_have_to_wait_) return false;
  if (!is_held_) {
    state_ = row_.read();
    const auto own = std::ranges::find(state_.peers, context_.owner,
                                       [](const auto& peer) { return peer.second.owner; });
    outlook_ =
        std::make_shared<Outlook>(own == state_.peers.end() ? Outlook() : own->second.outlook);
  }
  const std::string lacking = lacking_node();
  may_have_to_wait_ = !lacking.empty();
  if (!may_have_to_wait_ || waits_since_ == 0) {
    waits_since_ = may_have_to_wait_ ? clock_.now() : 0;
    has_told_of_wait_ = false;
  } else if (Duration(clock_.now() - waits_since_) > 5s &&
             !std::exchange(has_told_of_wait_, true)) {
    log::warn(
        fmt::format("waiting for changes of the node {}, which the next ones depend on", lacking));
  }
  return may_have_to_wait_;
}

void Converger::require_peer(std::string_view name) const {
  const auto refuse = [&](std::string cause, std::string remedy) {
    throw Error("cannot use the NODE at " + node_.place.text, std::move(cause), std::move(remedy));
  };
  if (std::ranges::count(node_.peers, name) == 0) {
    refuse(name.empty() ? "the trail is not from a node"
                        : fmt::format("the trail is from {}, which is not among its PEERS", name),
           "give the Extract of each peer a NODE parameter, and list those names");
  }
  const auto known = state_.peers.find(std::string(name));
  if (known != state_.peers.end() && !known->second.owner.empty() &&
      known->second.owner != context_.owner) {
    refuse(fmt::format("another Replicat applies the changes of {} to this node", name),
           "remove one of the two; each node's trail must come by one path");
  }
}

void Converger::begin_transaction(const TransactionHeader& header) {
  // The Extract may have written heartbeats before it was a node's.
  has_origin_ = !header.origin_node.empty();
  if (has_origin_ && (!is_held_ || header.origin_node != peer_)) {
    hold();
    require_peer(header.origin_node);
    peer_ = header.origin_node;
    state_.peers[peer_].owner = context_.owner;
    outlook_ = std::make_shared<Outlook>(state_.peers[peer_].outlook);
  }
  header_ = header;
  transaction_.reset();
  is_echo_ = has_changes_ = is_needed_ = has_ddl_ = false;
}

void Converger::take_mark(const Mark& mark) {
  if (!mark.is_news()) {
    is_echo_ = mark.mesh == node_.mesh;
    return;
  }
  if (mark.from.empty() && mark.epoch <= outlook_->epoch) return;
  auto later = std::make_shared<Outlook>(*outlook_);
  later->take(mark);
  outlook_ = std::move(later);
  may_have_to_wait_ |= mark.needed != 0;
}

void Converger::note_change(RecordKind kind) {
  if (!has_origin_) require_peer({});
  if (is_echo_) return;
  has_changes_ = true;
  is_needed_ |= kind == RecordKind::truncate;
  has_ddl_ |= kind == RecordKind::ddl;
  if (transaction_) return;
  transaction_ = std::make_shared<PeerTransaction>(
      outlook_->rank(node_, peer_, header_.commit_time), outlook_);
  highest_.stamp = std::max(highest_.stamp, transaction_->rank.stamp);
  highest_.epoch = std::max(highest_.epoch, transaction_->rank.epoch);
}

void Converger::end_transaction() {
  if (!has_changes_) return;
  news_.seen = header_.commit_time;
  if (is_needed_ || has_ddl_) news_.needed = header_.commit_time;
  is_needed_ = false;
}

void Converger::add(ChangePlanner::Table& table, const ChangePlanner::Change& change,
                    ApplyMode mode) {
  if (!round_) round_.emplace(Round::Context{target_, rules_, state_, versions_, conflicts_});
  mode_ = mode;
  const Round::Table& known = round_->add(table, change, transaction_);
  // Updates add to the insert that they have seen, so no node may have them before it.
  const auto is_moved = [&](ColumnIndex i) { return change.before[i] != change.after[i]; };
  if (!known.keys.deltas().empty() && change.kind != RecordKind::remove)
    is_needed_ |=
        change.kind == RecordKind::insert || std::ranges::any_of(table.binding().match, is_moved);
}

void Converger::fence(Duration patience) {
  const Mark mark{.mesh = node_.mesh,
                  .fence = random_number() >> 12 | 1,
                  .clock = highest_.stamp,
                  .epoch = highest_.epoch};
  context_.fences->commit_mark(serialize_mark(mark));
  const bool was_level = is_level_;
  is_level_ = local_.read_to_fence(mark.fence, patience);
  if (is_level_) return;
  const char* cause = "the node's own trail does not show its latest writes";
  if (!was_level) {
    throw Error("cannot apply a peer's changes yet", cause,
                fmt::format("start the Extract that has NODE {} and writes {}", node_.name,
                            node_.local_trail),
                Retry::automatic);
  }
  patience_ = std::min(2 * patience_, kLongestPatience);
  throw overtaken(cause);
}

/// Before any lock is taken, so that applications do not wait while a backlog is read.
void Converger::reach_local_writes() {
  hold();
  is_level_ ? local_.read_to_end() : fence(kLongestPatience);
}

void Converger::run_round(ChangePlanner& planner, ApplyMode mode) {
  Round& round = *round_;
  round.lock();
  failpoint("converge.after_lock");
  fence(patience_);
  failpoint("converge.after_fence");
  for (const Round::Table& table : round.tables())
    local_.require_same_key(table.planned.binding().target.name, table.keys);
  if (!round.fetch_versions()) throw overtaken("a local insert came first");
  round.judge();
  round.write(planner, mode);
  versions_.flush();
  if (round.has_inserted()) {
    // A local insert and delete, or a truncate, may have slipped in before ours.
    const std::vector<RowId> ids = round.inserted_ids();
    const absl::flat_hash_set<RowId> watched(ids.begin(), ids.end());
    target_.await_writes();
    local_.watched = &watched;
    local_.met_watched = false;
    fence(patience_);
    local_.watched = nullptr;
    if (local_.met_watched) throw overtaken("a local write came first");
  }
  round_.reset();
}

void Converger::settle(ChangePlanner& planner) {
  if (round_) {
    planner.write_held();
    reach_local_writes();
    run_round(planner, mode_);
  }
  // Only now, as the writes that it says the peer has seen are no longer needed for judging.
  if (is_held_ && !peer_.empty()) state_.peers[peer_].outlook = *outlook_;
}

void Converger::note_truncate(const TableName& table) {
  target_.await_writes();
  hold();
  fence(is_level_ ? patience_ : kLongestPatience);
  local_.forget_table(table);
  state_.truncates[std::to_string(table_hash(target_, table))][peer_] = header_.commit_time;
}

void Converger::retry_parked(ChangePlanner& planner) {
  reach_local_writes();
  versions_.flush();
  std::map<std::pair<TableName, std::string>, std::unique_ptr<ChangePlanner::Table>> tables;
  Arena arena;
  round_.emplace(Round::Context{target_, rules_, state_, versions_, conflicts_});
  for (const RowId& id : versions_.fetch_parked(kMostRetriedRows)) {
    const ParkedRow& parked = versions_.find(id)->parked.value();
    const auto [entry, is_new] = tables.try_emplace({parked.table, parked.schema});
    std::unique_ptr<ChangePlanner::Table>& table = entry->second;
    try {
      if (auto present = is_new ? target_.describe(parked.table) : std::nullopt) {
        const auto schema = std::make_shared<TableSchema>(parse_schema(parked.schema));
        table = planner.open(bind_table(target_, schema, std::move(*present)), {},
                             Failures::first_stops);
      }
    } catch (const Error& error) {
      if (error.is_transient()) throw;  // Otherwise its table has changed, and it stays parked.
    }
    if (!table) continue;
    const std::span<Value> row = arena.allocate<Value>(table->binding().target_index.size());
    decode_row(arena.copy(parked.image), row);
    round_->add_parked(*table, row.data());
  }
  try {
    run_round(planner, ApplyMode::ordered);
  } catch (...) {
    planner.drop_held();
    throw;
  }
}

void Converger::now_and_then(UnixMicros& due, Duration interval,
                             const std::function<void()>& chore) {
  const UnixMicros started = clock_.now();
  if (started < due && due - started < 100 * interval.count()) return;
  due = started + interval.count();
  chore();
  due = std::max(due, started + 10 * (clock_.now() - started));
}

bool Converger::conclude(ChangePlanner& planner) {
  // Where DDL commits a transaction in parts, local writes follow this part's truncates and
  // inserts.
  if (is_needed_) end_transaction();
  if (!is_held_ && news_.seen == 0) return false;
  hold();
  if (news_.seen != 0) {
    state_.peers[peer_].applied = news_.seen;
    target_.add_mark(serialize_mark(
        {.mesh = node_.mesh, .from = peer_, .seen = news_.seen, .needed = news_.needed}));
  }
  local_.pass_seen_writes();
  now_and_then(next_retry_, 2s, [&] {
    if (state_.has_parked) retry_parked(planner);
    conflicts_.count_parked(true);
  });
  versions_.flush();
  now_and_then(next_purge_, 1s, [&] { versions_.purge(); });
  row_.save(state_);
  return state_.local.trail_sequence != released_sequence_;
}

void Converger::note_commit(bool is_durable) {
  const Checkpoint& local = state_.local;
  if (is_held_ && is_durable &&
      std::exchange(released_sequence_, local.trail_sequence) != local.trail_sequence) {
    context_.local_trail.save_checkpoint(node_reader_name(context_.owner),
                                         {local.trail_sequence, local.trail_offset});
  }
  is_held_ = false;
  news_ = {};
  patience_ = kUsualPatience;
}

void Converger::note_rollback() {
  is_needed_ = false;
  round_.reset();
  versions_.forget();
  is_held_ = false;
  news_ = {};
  may_have_to_wait_ = true;
}

}  // namespace strait
