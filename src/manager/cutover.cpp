#include "manager/cutover.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/counters.h"
#include "apply/foreign_keys.h"
#include "base/log.h"
#include "base/random_id.h"
#include "base/units.h"
#include "manager/file_ledger.h"
#include "manager/pipeline_run.h"
#include "manager/reversal.h"
#include "verify/comparison.h"

namespace strait {
namespace {

constexpr const char* kStopWriters =
    "stop every program that writes to the source, then run this again";

class Cutover {
 public:
  Cutover(const Registry& registry, const Home& home, const CutoverOptions& options,
          std::stop_token stop)
      : registry_(registry),
        home_(home),
        options_(options),
        stop_(std::move(stop)),
        settings_(require_settings(home)),
        rules_{settings_.extract->rules, settings_.replicat->rules},
        ledger_(home.files(), home.ledger_path()),
        source_(registry.open_source(settings_.source, source_context(home, settings_, ledger_),
                                     stop_)) {}

  CutoverReport run() {
    if (rules_.applies.node) {
      throw Error(
          "cannot cut over", "the pipeline goes both ways, so the target takes writes already",
          "move the writers, let it catch up, and run `strait compare` and `strait remove`");
    }
    Reversal reversal(registry_, home_, settings_, stop_);
    {
      PipelineRun pipeline(registry_, home_, {}, stop_);
      if (!has_no_open_writes()) return report_;
      log::info("draining the pipeline");
      const Status drained = pipeline.drain();
      system_clock().sleep(options_.quiet_time, stop_);
      if (!has_no_writes_since(drained, pipeline)) return report_;
      if (options_.reverses) report_.obstacles = reversal.find_obstacles();
      check_coverage();
      if (!report_.is_ready() || !is_equal() || !has_no_open_writes() ||
          !has_no_writes_since(drained, pipeline))
        return report_;
      pipeline.end();
    }
    report_.has_stopped = true;
    ready_target();
    if (options_.reverses && report_.is_ready()) report_.reverse_home = reversal.start();
    return report_;
  }

 private:
  void obstacle(std::string message, std::string remedy) {
    report_.obstacles.push_back(
        {Finding::Severity::problem, std::move(message), std::move(remedy)});
  }

  /// Looks twice, as a heartbeat is such a transaction for a moment.
  bool has_no_open_writes() try {
    const std::vector<OpenTransaction> earlier = source_->open_transactions();
    if (earlier.empty()) return true;
    system_clock().sleep(std::chrono::milliseconds(300), stop_);
    for (const OpenTransaction& open : source_->open_transactions()) {
      if (!open.is_elsewhere && std::ranges::count(earlier, open.id, &OpenTransaction::id) > 0)
        obstacle(fmt::format("transaction {} on the source has written and is still open ({})",
                             open.id, open.owner),
                 kStopWriters);
    }
    return report_.is_ready();
  } catch (const Error& error) {
    if (error.is_transient()) throw;
    log::warn("open transactions on the source are not checked: " + error.cause());
    return true;
  }

  bool has_no_writes_since(const Status& earlier, PipelineRun& pipeline) {
    const auto changes = [](const Status& status) {
      return std::max(status.captured.changes, status.applied.changes) + status.schema_changes;
    };
    const Status now = pipeline.drain();
    if (changes(now) == changes(earlier)) return true;
    obstacle("the source is still being written to", kStopWriters);
    return false;
  }

  /// The comparison sees only the tables that are replicated.
  void check_coverage() {
    std::map<TableId, TableState> routes;
    for (const auto& [key, state] : read_table_states(registry_, settings_))
      routes[state.schema->id] = state;
    for (const TableEntry& table : source_->catalog().list_tables()) {
      const std::string name = table.name.display();
      if (const auto route = routes.find(table.id); route != routes.end()) {
        if (route->second.chosen_as)
          report_.left_out.push_back(fmt::format("{} was renamed, and its copy is still {}", name,
                                                 route->second.target.display()));
      } else if (!is_replicated(rules_.captures, rules_.applies, table.name, {})) {
        continue;
      } else if (table.why_not_capturable || rules_.captures.ddl.is_given) {
        report_.left_out.push_back(fmt::format(
            "{} is not replicated: {}", name,
            table.why_not_capturable.value_or("the parameters keep it from being picked up")));
      } else {
        obstacle(name + " is new on the source, and not on the target",
                 "restart the pipeline to load it, then run this again");
      }
    }
  }

  bool is_equal() {
    log::info("comparing both sides");
    const CompareContext context = compare_context(
        registry_, home_,
        {.source = settings_.source, .target = settings_.target, .names_home = true});
    const CompareOptions options{.jobs = options_.jobs, .restart = true};
    Comparison comparison(context, options, stop_);
    const Verdict verdict = report_.comparison.emplace(compare(comparison, false)).verdict();
    if (verdict == Verdict::different)
      obstacle("the target differs from the source",
               "mend it with `strait repair` or `strait resync`, then run this again");
    if (verdict == Verdict::incomplete)
      obstacle("some rows could not be compared",
               "mend what the comparison names, then run this again");
    return report_.is_ready();
  }

  void ready_target() {
    const auto lock = home_.occupy();
    const auto target = registry_.open_target(settings_.target, stop_);
    target->take_over({settings_.id, random_id()});
    TableStates states = parse_table_states(target->read_state());
    std::erase_if(states, [&](const auto& route) { return rules_.is_layer(route.second); });
    for (auto& [key, state] : states)
      state.definition =
          std::make_shared<TableDefinition>(source_->catalog().describe(state.schema->id));
    build_deferred(*target, states);
    set_sequences(*target, states);
  }

  /// Returns why it failed, if it did.
  static std::optional<std::string> attempt(const std::function<void()>& work) try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.is_transient()) throw;
    return error.failure() + ": " + error.cause();
  }

  /// Indexes that capture could not tell of, and foreign keys that were refused or made lenient.
  void build_deferred(Target& target, const TableStates& states) {
    const auto build = [&](const std::function<void()>& work) {
      if (auto failure = attempt(work)) report_.left_out.push_back(std::move(*failure));
    };
    std::vector<std::pair<TablePlan, const TableState*>> plans;
    for (const auto& [key, state] : states) {
      if (!state.created_by_us) continue;
      const TablePlan& plan = plans.emplace_back(plan_for(*state.definition, state), &state).first;
      if (is_followed(DdlOperation::create_index, state))
        build([&] { target.build_indexes(plan); });
    }
    const FindParent find_parent = index_parents(rules_, states);
    for (const auto& [plan, state] : plans) {
      if (find_parent(state->schema->name) != state ||
          !is_followed(DdlOperation::alter_table, *state))
        continue;
      for (const ForeignKey& key : keys_on_target(plan.definition.foreign_keys, find_parent))
        build([&, &child = plan] { target.finish_foreign_keys(child, {&key, 1}); });
    }
  }

  [[nodiscard]] bool is_followed(DdlOperation operation, const TableState& state) const {
    return !rules_.ddl_left_out(state.schema->name).contains(operation);
  }

  void set_sequences(Target& target, const TableStates& states) {
    const TargetNames names(target.traits(), target.list_tables(),
                            source_->catalog().default_schema());
    for (const Counter& counter : source_->catalog().counters()) {
      for (const Counter& mapped : counters_on_target(counter, rules_.applies, &states, names)) {
        bool is_set = false;
        if (const auto failure = attempt([&] { is_set = target.advance_counter(mapped, true); })) {
          obstacle(*failure, "mend that on the target, then run this again");
        } else if (is_set) {
          ++report_.sequences;
        } else {
          report_.left_out.push_back(
              fmt::format("the target can have no counter for {}, which is at {}",
                          counter.display(), counter.last));
        }
      }
    }
  }

  const Registry& registry_;
  const Home& home_;
  const CutoverOptions& options_;
  std::stop_token stop_;
  const PipelineSettings settings_;
  const PipelineRules rules_;
  FileLedger ledger_;
  std::unique_ptr<Source> source_;
  CutoverReport report_;
};

}  // namespace

CutoverReport cutover(const Registry& registry, const Home& home, const CutoverOptions& options,
                      const std::stop_token& stop) {
  return Cutover(registry, home, options, stop).run();
}

}  // namespace strait
