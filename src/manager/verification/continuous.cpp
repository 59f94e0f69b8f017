#include "manager/verification/continuous.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>

#include "base/log.h"
#include "base/task_group.h"
#include "base/wait.h"
#include "manager/admin/pipelines.h"
#include "manager/compare_context.h"
#include "manager/verification/archive.h"
#include "manager/verification/proof_book.h"
#include "verify/pace.h"
#include "verify/survey.h"
#include "verify/trail_changes.h"

namespace strait::verification {
namespace {

using namespace std::chrono_literals;
using StoredStates = std::map<TableId, std::string>;

/// What asking about a table costs, beside its rows.
constexpr uint64_t kRowsForTable = 100;

/// A range is read under one snapshot, which should not hold back the source's clean-up for long.
constexpr uint64_t kSecondsForRange = 10;

constexpr size_t kMostChangedKeyBytes = size_t{32} << 20;

std::string states_into(const StoredStates& stored, const TableName& target) {
  std::string text;
  for (const auto& [key, state] : parse_table_states({.tables = stored})) {
    if (state.target == target) text += stored.at(key);
  }
  return text;
}

/// A reload, or a schema change on its way, makes a table differ for a while. So a difference
/// counts only if the pipeline, having caught up, still knows the table as it did before the
/// compare.
bool stood_still(Comparison& comparison, const Pair& pair, const StoredStates& before) {
  Sides& sides = comparison.sides;
  const Position now = sides.source->database().read_together([] {}).upper_bound;
  if (!pair.target_table || !comparison.follower.wait_until_past(now, sides, comparison.stop))
    return false;
  const StoredStates after = sides.target->database().table_states(comparison.context.pipeline->id);
  return after == before ||
         states_into(after, *pair.target_table) == states_into(before, *pair.target_table);
}

class Verifier {
 public:
  Verifier(const Registry& registry, const Home& home, const Budget& budget, std::stop_token stop)
      : registry_(registry),
        home_(home),
        interval_(budget.interval),
        rate_(budget.rows_per_second / 2),
        stop_(std::move(stop)),
        files_(evidence_files(budget.server, ServerSettings(budget.server))),
        book_(home) {}

  /// Every table once, those that have waited longest first.
  void sweep() {
    Survey survey(context(), options("sweep"), stop_);
    Pace pace(rate_, system_clock());
    for (const TablePair& tables : book_.keep_only(survey.routed_pairs())) {
      pace.account_for(kRowsForTable, stop_);
      try {
        survey.with_pair(tables, options("sweep"), {}, [&](Comparison& comparison) {
          CompareReport report = compare(comparison, false);
          throw_if_stopped(stop_);
          TableReport& table = report.tables.front();
          if (report.was_interrupted)
            throw Error("cannot finish the table", table.error.value_or(""),
                        "wait for the next sweep", Retry::automatic);
          if ((table.has_differences() || (table.in_flight > 0 && !table.error)) &&
              !stood_still(comparison, comparison.pairs.front(), survey.stored_states()))
            table = {.error = "it was being reloaded or altered, or replication is behind"};
          book_.note_sweep(tables.target.display(), table, report.started);
        });
      } catch (const Error& error) {
        // Also for a passing fault, or one table would always come first and hold up the others.
        book_.note_sweep(tables.target.display(), {.error = error.failure() + ": " + error.cause()},
                         system_clock().now());
        if (!error.is_transient()) continue;
        book_.save();
        throw;
      }
    }
    book_.save();
    malloc_trim(0);  // What its threads freed would otherwise stay resident.
  }

  /// Until the pipeline's tables change.
  void follow_changes() {
    CompareContext whole = context();
    const auto read_states = [&](Side& target) {
      return target.database().table_states(whole.pipeline->id);
    };
    const StoredStates stored = read_states(*whole.open_target(stop_));
    whole.pipeline->tables = parse_table_states({.tables = stored});
    const CompareOptions how = options("changes");
    Comparison comparison(whole, how, stop_);
    std::vector<const Pair*> pairs;
    for (const Pair& pair : comparison.pairs) {
      // Rows that only a scan finds are left to the sweep.
      if (pair.has_rows_to_compare() && pair.follows_trail() &&
          pair.source.search == ReadPlan::Search::index &&
          pair.target.search == ReadPlan::Search::index)
        pairs.push_back(&pair);
    }
    const auto applied = [&] {
      const Feed feed = comparison.follower.pipeline_feed(comparison.sides.target->database());
      return TrailPosition{feed.trail_sequence, feed.trail_offset};
    };
    std::optional<TrailChanges> changes;
    for (; read_states(*comparison.sides.target) == stored;
         system_clock().sleep(interval_, stop_)) {
      const TrailPosition limit = applied();
      std::map<const Pair*, ChangedKeys> keys;
      try {
        if (!changes) changes.emplace(whole.pipeline->trail, limit, pairs);
        gather(*changes, limit, keys);
      } catch (const Error&) {
        changes.reset();  // Purged before it was read. The sweep covers those rows.
      }
      if (!keys.empty()) check(comparison, std::move(keys), stored);
    }
  }

 private:
  [[nodiscard]] CompareContext context() const {
    const PipelineSettings settings = require_settings(home_);
    const ParameterFiles files{settings.extract, settings.replicat};
    require_own_time_zone(files);
    return {.source_name = settings.source.text,
            .target_name = settings.target.text,
            .open_source = direct_side(registry_, settings.source),
            .open_target = direct_side(registry_, settings.target),
            .pipeline = link_to(home_, settings),
            .files = *files_,
            .results_directory = home_.results_path() + "/continuous",
            .clock = system_clock(),
            .mapping = mapping_of(files)};
  }

  [[nodiscard]] CompareOptions options(const char* label) const {
    return {.range_rows = rate_ * kSecondsForRange,
            .max_rows_per_second = rate_,
            .samples = 0,
            .label = label,
            .shows_progress = false};
  }

  /// As many keys as the budget allows in an interval.
  void gather(TrailChanges& changes, TrailPosition limit,
              std::map<const Pair*, ChangedKeys>& keys) const {
    uint64_t room = rate_ * std::chrono::ceil<std::chrono::seconds>(interval_).count();
    size_t bytes = 0;
    changes.read(
        [&](const PairChange& change) {
          if (change.kind != PairChange::Kind::row || room == 0 || bytes > kMostChangedKeyBytes)
            return;
          RowEncoder encoder(change.pair->source);
          for (const Row row : {change.before, change.after}) {
            if (row.empty() || room == 0) continue;
            const auto [key, is_new] = keys[change.pair].keys.emplace(encoder.key_of(row));
            room -= is_new ? 1 : 0;
            bytes += is_new ? key->size() + sizeof(std::string) : 0;
          }
        },
        limit);
  }

  void check(Comparison& comparison, std::map<const Pair*, ChangedKeys> keys,
             const StoredStates& stored) {
    const CompareReport report = compare_keys(comparison, std::move(keys));
    throw_if_stopped(stop_);
    for (size_t i = 0; i < report.tables.size(); ++i) {
      const TableReport& table = report.tables[i];
      if (table.differing_rows() > 0 && stood_still(comparison, comparison.pairs[i], stored))
        book_.note_changed_rows(table, report.started);
    }
  }

  const Registry& registry_;
  const Home& home_;
  const Duration interval_;
  const uint64_t rate_;
  const std::stop_token stop_;
  const std::unique_ptr<FileSystem> files_;
  ProofBook book_;
};

/// Runs `step` again and again, and logs each new kind of fault once.
void repeat(const std::function<void()>& step, Duration pause, const std::stop_token& stop) {
  for (std::string last_fault;; system_clock().sleep(pause, stop)) {
    try {
      step();
      last_fault.clear();
    } catch (const Stopped&) {
      throw;
    } catch (const std::exception& error) {
      if (std::exchange(last_fault, error.what()) != error.what())
        log::warn("continuous verification waits: " + last_fault);
    }
  }
}

}  // namespace

void verify_continuously(const Registry& registry, const Home& home, const Budget& budget,
                         const std::stop_token& stop) try {
  const auto run = [&] {
    const auto lock = home.files().open(home.resolve("dirpcs/verification.lock"), OpenMode::write);
    if (!lock->try_lock())
      throw Error("cannot verify " + home.path(), "another process does", "stop one of the two");
    TaskGroup tasks(stop);
    Verifier verifier(registry, home, budget, tasks.token());
    tasks.spawn([&] { repeat([&] { verifier.sweep(); }, budget.interval, tasks.token()); });
    tasks.spawn(
        [&] { repeat([&] { verifier.follow_changes(); }, budget.interval, tasks.token()); });
    tasks.join();
  };
  repeat(run, budget.interval, stop);
} catch (const Stopped&) {
  return;
}

void verify_pipelines_continuously(const Registry& registry, const Home& home, const Budget& budget,
                                   const std::stop_token& stop) try {
  std::map<std::string, std::jthread> threads;
  const auto follow_pipelines = [&] {
    const std::map<std::string, Home> pipelines = list_pipelines(home);
    std::erase_if(threads, [&](const auto& one) { return !pipelines.contains(one.first); });
    for (const auto& [name, pipeline] : pipelines) {
      threads.try_emplace(name, [&, own = pipeline](const std::stop_token& until) {
        verify_continuously(registry, own, budget, until);
      });
    }
  };
  repeat(follow_pipelines, std::chrono::seconds(1), stop);
} catch (const Stopped&) {
  return;
}

}  // namespace strait::verification
