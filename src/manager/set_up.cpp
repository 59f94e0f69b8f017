#include <fmt/format.h>

#include <algorithm>

#include "base/failpoint.h"
#include "base/log.h"
#include "manager/pipeline.h"

namespace strait {
namespace {

bool is_changed(const TableStates& earlier, TableId key, const TableState& state) {
  return state.phase == TableState::Phase::pending || earlier.at(key).rule != state.rule;
}

/// Records the choice on the target before anything is done to the source, so that a run after a
/// crash knows what is still to load.
void store_choice(Target& target, const TableChoice& choice, const TableStates& earlier,
                  const Checkpoint& checkpoint) {
  target.begin();
  for (const TableId id : choice.released()) target.save_table_state(id, std::nullopt);
  for (const auto& [id, state] : choice.states()) {
    if (!is_changed(earlier, id, state)) continue;
    target.save_table_state(id, serialize_table_state(state));
  }
  target.commit(checkpoint, Durability::durable);
  for (const TableId id : choice.released()) {
    const TableState& state = earlier.at(id);
    if (std::ranges::any_of(choice.states(),
                            [&](const auto& kept) { return kept.second.target == state.target; })) {
      continue;
    }
    log::info(fmt::format("{} is no longer replicated; its copy stays as it is",
                          state.schema->name.display()));
  }
}

/// Applying from the start of the trail instead would repeat changes.
void require_checkpoint(const Checkpoint& checkpoint) {
  if (!checkpoint.trail_id.empty()) return;
  throw Error("cannot tell which changes the target has",
              "it has loaded tables, but its checkpoint row was deleted",
              "restore that row, or run the same command with --reload '*' to copy every table "
              "afresh");
}

}  // namespace

void set_up(Pipeline& pipeline, const TableFilter& earlier_filter, bool& established,
            const std::stop_token& stop) {
  const auto source = pipeline.open_source(stop);
  const auto target = pipeline.registry.open_target(pipeline.settings.target, stop);
  TableChoice choice(
      *source, {pipeline.settings.extract->rules, pipeline.settings.replicat->rules, earlier_filter,
                pipeline.options.reload, pipeline.options.existing_rows});
  TargetState stored;
  const auto take_over = [&] {
    target->take_over(pipeline.lease);
    stored = target->read_state();
  };
  if (established) {
    refuse_problems(choice.findings());
    take_over();
  }
  const TableStates earlier = parse_table_states(stored);
  choice.check_globs(earlier);
  choice.match_with(*target, earlier);
  refuse_problems(choice.findings());

  // The source forgives a table what it did not log only if none of its routes goes on.
  std::map<TableId, bool> starts_afresh;
  bool has_changes = !choice.released().empty();
  for (const auto& [key, state] : choice.states()) {
    starts_afresh.emplace(state.schema->id, true).first->second &=
        state.phase == TableState::Phase::pending;
    has_changes |= is_changed(earlier, key, state);
  }
  std::vector<TableId> tables;
  std::vector<TableId> to_load;
  for (const auto& [id, afresh] : starts_afresh) {
    tables.push_back(id);
    if (afresh) to_load.push_back(id);
  }
  show_advice(choice.findings(), !to_load.empty());
  pipeline.rules.emplace(choice.rules());
  pipeline.source_default_schema = source->catalog().default_schema();

  save_settings(pipeline.home, pipeline.settings);
  if (!std::exchange(established, true)) {
    pipeline.monitor.enter(Status::Phase::starting);
    failpoint("setup.after_settings");
    take_over();
  }
  if (has_changes) {
    store_choice(*target, choice, earlier, stored.checkpoint);
    failpoint("setup.after_choice");
  }

  // When every table is to be loaded, nothing captured so far is needed.
  const bool afresh = to_load.size() == tables.size();
  const FileTrail trail = pipeline.home.trail();
  if (afresh) trail.destroy();
  const std::string trail_id = trail.open_writer(pipeline.trail_options())->trail_id();
  if (afresh) {
    save_table_states(*target, {.trail_id = trail_id}, {});
  } else {
    require_checkpoint(stored.checkpoint);
    require_same_trail(stored.checkpoint, trail_id);
  }
  for (const TableId id : choice.lacking_old_rows()) source->log_whole_rows(id);
  source->prepare(tables, to_load);
  log::info(fmt::format("replicating {} table{} from {} to {}", tables.size(),
                        tables.size() == 1 ? "" : "s", pipeline.settings.source.text,
                        pipeline.settings.target.text));
}

}  // namespace strait
