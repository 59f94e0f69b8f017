#include <fmt/format.h>

#include <algorithm>

#include "base/failpoint.h"
#include "base/log.h"
#include "manager/pipeline.h"

namespace strait {
namespace {

using Severity = Finding::Severity;

void refuse_problems(const std::vector<Finding>& findings) {
  std::vector<Finding> problems;
  std::ranges::copy_if(findings, std::back_inserter(problems), [](const Finding& finding) {
    return finding.severity == Severity::problem;
  });
  if (problems.empty()) return;
  if (problems.size() == 1) throw Error("cannot start", problems[0].message, problems[0].remedy);
  std::string list;
  for (const Finding& problem : problems) {
    list += fmt::format("\n    - {}\n      {}", problem.message, problem.remedy);
  }
  throw Error("cannot start", fmt::format("{} requirements are not met:{}", problems.size(), list),
              "do as each says, then run the same command again");
}

void show_advice(const std::vector<Finding>& findings, bool with_notes) {
  for (const Finding& finding : findings) {
    const std::string text =
        finding.remedy.empty() ? finding.message : finding.message + " (" + finding.remedy + ")";
    if (finding.severity == Severity::warning) log::warn(text);
    if (finding.severity == Severity::note && with_notes) log::info("note: " + text);
  }
}

/// Records the choice on the target before anything is done to the source, so that a run after a
/// crash knows what is still to load.
void store_choice(Target& target, const TableChoice& choice, const TableStates& earlier,
                  const Checkpoint& checkpoint) {
  target.begin();
  for (const TableId id : choice.released()) target.save_table_state(id, std::nullopt);
  for (const auto& [id, state] : choice.states()) {
    if (state.phase != TableState::Phase::pending) continue;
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
  TableChoice choice(*source, {pipeline.settings.filter, earlier_filter, pipeline.options.reload,
                               pipeline.options.existing_rows, pipeline.settings.unfit});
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

  std::vector<TableId> tables;
  std::vector<TableId> to_load;
  for (const auto& [id, state] : choice.states()) {
    tables.push_back(id);
    if (state.phase == TableState::Phase::pending) to_load.push_back(id);
  }
  show_advice(choice.findings(), !to_load.empty());

  save_settings(pipeline.home, pipeline.settings);
  if (!std::exchange(established, true)) {
    pipeline.monitor.enter(Status::Phase::starting);
    failpoint("setup.after_settings");
    take_over();
  }
  if (!to_load.empty() || !choice.released().empty()) {
    store_choice(*target, choice, earlier, stored.checkpoint);
    failpoint("setup.after_choice");
  }

  // When every table is to be loaded, nothing captured so far is needed.
  const bool afresh = to_load.size() == tables.size();
  const FileTrail trail = pipeline.home.trail();
  if (afresh) trail.destroy();
  const std::string trail_id = trail.open_writer(pipeline.options.trail)->trail_id();
  if (afresh) {
    save_table_states(*target, {.trail_id = trail_id}, {});
  } else {
    require_checkpoint(stored.checkpoint);
    require_same_trail(stored.checkpoint, trail_id);
  }
  source->prepare(tables, to_load);
  log::info(fmt::format("replicating {} table{} from {} to {}", tables.size(),
                        tables.size() == 1 ? "" : "s", pipeline.settings.source.text,
                        pipeline.settings.target.text));
}

}  // namespace strait
