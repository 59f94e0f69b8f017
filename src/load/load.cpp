// The initial load. A table's stored state says what a crash leaves to be done:
//
//   pending  Whatever rows it has are from a snapshot that is gone. Clear them and copy again.
//   copied   It has exactly the source's rows as of its start. Build the indexes that it lacks.
//   indexed  It takes the changes from its start on. Tables may differ in their start, so foreign
//            keys wait until apply has passed them all.

#include "load/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "apply/cascade_rules.h"
#include "base/failpoint.h"
#include "base/log.h"
#include "load/copier.h"
#include "load/load_order.h"
#include "load/mapped_copy.h"
#include "mapping/binding.h"
#include "mapping/lossy_columns.h"

namespace strait {
namespace {

using Phase = TableState::Phase;

bool any_in_phase(const TableStates& states, Phase phase) {
  return std::ranges::any_of(states,
                             [&](const auto& entry) { return entry.second.phase == phase; });
}

/// A copy under another name may stand beside one under the source's, so its indexes need theirs.
TablePlan plan_for(Catalog& catalog, const TableState& state) {
  TablePlan plan{catalog.describe(state.schema->id), state.target};
  if (state.rule == kPlainCopyKey || state.target.name == plan.definition.schema.name.name)
    return plan;
  for (IndexDefinition& index : plan.definition.indexes)
    index.name = state.target.name + '_' + index.name;
  return plan;
}

class Load {
 public:
  Load(const LoadContext& context, TableStates& states)
      : context_(context),
        target_(context.target),
        states_(states),
        workers_(target_.traits().parallel_writers ? std::max<size_t>(context.jobs, 1) : 1) {}

  void run() {
    std::unique_ptr<Snapshot> snapshot;
    if (any_in_phase(states_, Phase::pending)) {
      do {
        restart_linked_tables();
      } while (restart_cascade_children() || restart_sharers());
      snapshot = context_.source.snapshot(workers_);
    }
    describe_tables();
    if (snapshot) prepare_pending_tables(*snapshot);

    Copier copier(context_, states_, std::move(snapshot));
    for (TableLoad* table : to_copy_) copier.add(*table);
    for (TableLoad& table : tables_) {
      if (!table.binding) copier.add(table);
    }
    copier.run(workers_);
  }

 private:
  /// Rows from two snapshots could break a key that the target enforces between their tables.
  void restart_linked_tables() {
    TableStates restarted;
    std::vector<std::string> live;
    for (const TableId id : linked_to_pending_tables(target_, states_)) {
      const TableState& state = states_.at(id);
      if (state.phase == Phase::live) live.push_back(state.schema->name.display());
      (restarted[id] = state).phase = Phase::pending;
    }
    if (!live.empty()) {
      throw Error(fmt::format("cannot load tables without {}", fmt::join(live, ", ")),
                  "foreign keys on the target link them, and are checked on Strait's writes",
                  fmt::format("run the same command with --reload {}, or grant the privilege that "
                              "`strait check` names",
                              fmt::join(live, ",")));
    }
    if (!restarted.empty()) store(restarted);
  }

  /// Returns whether there were any.
  bool restart_cascade_children() {
    TableStates restarted;
    for (const TableId id : reached_from_pending_tables(states_)) {
      TableState& state = restarted[id] = states_.at(id);
      state.phase = Phase::pending;
      state.keep_rows = false;
      log::info(fmt::format("{} is copied afresh too, as cascades reach it from a table to load",
                            state.schema->name.display()));
    }
    if (!restarted.empty()) store(restarted);
    return !restarted.empty();
  }

  /// Clearing a table takes the rows of every route into it. Returns whether there were any.
  bool restart_sharers() {
    std::set<TableName> cleared;
    for (const auto& [key, state] : states_) {
      if (state.phase == Phase::pending && !state.keep_rows) cleared.insert(state.target);
    }
    TableStates restarted;
    for (const auto& [key, state] : states_) {
      if (!cleared.contains(state.target) || (state.phase == Phase::pending && !state.keep_rows))
        continue;
      (restarted[key] = state).phase = Phase::pending;
      restarted[key].keep_rows = false;
    }
    if (!restarted.empty()) store(restarted);
    return !restarted.empty();
  }

  void describe_tables() {
    uint64_t estimated_rows = 0;
    for (const auto& [id, state] : states_) {
      if (state.phase != Phase::pending && state.phase != Phase::copied) continue;
      TableLoad& table = tables_.emplace_back();
      table.key = id;
      table.state = state;
      table.plan = plan_for(context_.source.catalog(), state);
      if (state.phase != Phase::pending) continue;
      pending_[id] = &table;
      if (!state.keep_rows) estimated_rows += table.plan.definition.estimated_rows;
    }
    context_.progress.rows = 0;
    context_.progress.estimated_rows = estimated_rows;
  }

  void prepare_pending_tables(const Snapshot& snapshot) {
    // Splitting comes first, as it fails for a table whose columns are not the snapshot's.
    const std::unique_ptr<Scanner> scanner = snapshot.scanner(context_.stop);
    std::map<TableId, std::string> formats;
    for (const auto& [id, table] : pending_) {
      table->parts = scanner->split(table->plan.definition.schema, workers_);
      formats[id] = scanner->bulk_format(table->plan.definition.schema);
    }
    create_missing_tables();

    TableStates kept;
    for (const auto& [id, table] : pending_) {
      const TableState& state = states_.at(id);
      const std::optional<TargetTable> described = target_.describe(state.target);
      if (!described) throw table_is_gone(*state.schema, state.target);
      const RowMapper mapper(state.schema, context_.rules.map_of(state), &*described,
                             context_.rules.applies);
      TableBinding binding = bind_mapped(target_, mapper, *described);
      table->state = state;
      table->snapshot_position = snapshot.position();
      table->snapshot_csn = snapshot.csn();
      if (state.keep_rows) {
        table->parts.clear();
        kept[id] = state;
        kept[id].phase = Phase::copied;
        kept[id].start = snapshot.position();
        continue;
      }
      table->guard_rules = guard_rules(states_, state, context_.rules.applies.unfit,
                                       binding.match_is_unique || state.created_by_us);
      const bool all_values_fit = RowGuard(binding, table->guard_rules, {}).is_idle();
      // A table that we created has no constraint yet that a row could break.
      const bool may_refuse_rows = !all_values_fit || !just_created_.contains(table);
      table->mapped = !passes_untouched(context_.rules, state, mapper) ||
                      (may_refuse_rows && mapper.rule().tolerates_errors());
      table->native =
          !formats[id].empty() && formats[id] == target_.bulk_format(binding) && all_values_fit;
      table->binding = std::move(binding);
      to_copy_.push_back(table);
    }
    if (order_for_copying(target_, to_copy_)) workers_ = 1;
    clear_rows();
    if (!kept.empty()) store(kept);
  }

  void create_missing_tables() {
    TableStates described;
    for (const auto& [id, table] : pending_) {
      TableState& state = described[id] = states_.at(id);
      state.schema = context_.rules.captured(table->plan.definition.schema);
      state.cascades = cascades_of(table->plan.definition);
      if (target_.describe(state.target)) continue;
      if (!context_.rules.may_create_target(state))
        throw table_is_gone(*state.schema, state.target);
      state.created_by_us = true;
      state.keep_rows = false;
      just_created_.insert(table);
    }
    // The intent comes first: after a crash, a table that is not known as ours would get no index.
    store(described);
    for (const auto& [id, table] : pending_) {
      if (!states_.at(id).created_by_us) continue;
      target_.create_table(with_room_for_nulls(target_, table->plan, context_.rules.applies.unfit));
      failpoint("load.after_create");
    }
  }

  /// Together, because they may refer to each other. Also those that look empty, where the commit
  /// of a lost connection may still be on its way.
  void clear_rows() {
    std::vector<TableName> names;
    for (const TableLoad* table : to_copy_) {
      if (!just_created_.contains(table) && std::ranges::count(names, table->plan.target) == 0)
        names.push_back(table->plan.target);
    }
    if (names.empty()) return;
    target_.begin();
    target_.truncate(names);
    target_.commit(context_.checkpoint, Durability::deferred);
  }

  void store(const TableStates& changed) {
    save_table_states(target_, context_.checkpoint, changed);
    for (const auto& [id, state] : changed) states_.at(id) = state;
  }

  const LoadContext& context_;
  Target& target_;
  TableStates& states_;
  size_t workers_;
  std::deque<TableLoad> tables_;
  std::map<TableId, TableLoad*> pending_;
  std::set<const TableLoad*> just_created_;
  std::vector<TableLoad*> to_copy_;
};

void add_or_warn(Target& target, const TablePlan& plan, const ForeignKey& key) {
  try {
    target.add_foreign_keys(plan, {&key, 1});
  } catch (const Error& error) {
    if (error.is_transient()) throw;
    target.rollback();
    log::warn(fmt::format("foreign key {} of table {} is left out on the target: {}", key.name,
                          plan.target.display(), error.cause()));
  }
}

}  // namespace

void load_tables(const LoadContext& context, TableStates& states) { Load(context, states).run(); }

void add_foreign_keys(Catalog& catalog, Target& target, const Checkpoint& checkpoint,
                      const PipelineRules& rules, TableStates& states) {
  if (!any_in_phase(states, Phase::indexed)) return;
  failpoint("load.before_foreign_keys");

  // By the names of now, which the keys use too. A table may have been dropped since its load.
  std::map<TableName, TableId> replicated;
  for (const TableEntry& entry : catalog.list_tables()) {
    if (states.contains(entry.id) && rules.copies_every_row(states.at(entry.id)))
      replicated[entry.name] = entry.id;
  }
  for (const auto& [name, id] : replicated) {
    const TableState& child = states.at(id);
    if (!child.created_by_us || child.phase < Phase::indexed) continue;
    const TablePlan plan{catalog.describe(id), child.target};
    for (ForeignKey key : plan.definition.foreign_keys) {
      const auto found = replicated.find(key.parent);
      if (found == replicated.end()) continue;
      // A live table gains its keys to a parent that was loaded after it.
      const TableState& parent = states.at(found->second);
      if (std::min(child.phase, parent.phase) != Phase::indexed) continue;
      key.parent = parent.target;
      add_or_warn(target, plan, key);
    }
  }

  TableStates live;
  for (const auto& [id, state] : states) {
    if (state.phase == Phase::indexed) (live[id] = state).phase = Phase::live;
  }
  save_table_states(target, checkpoint, live);
  for (const auto& [id, state] : live) states.at(id) = state;
}

}  // namespace strait
