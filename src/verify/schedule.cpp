#include "verify/schedule.h"

#include <fmt/core.h>

#include <algorithm>

#include "verify/mapped_table.h"

namespace strait {
namespace {

/// An older run says too little about the present to be resumed.
constexpr Duration kLongestInterruption = std::chrono::hours(24);

/// A smaller table is not worth a second connection.
constexpr uint64_t kSmallestParallelRange = 200'000;

}  // namespace

Schedule::Schedule(Comparison& comparison, bool recheck)
    : comparison_(comparison), options_(comparison.options) {
  if (options_.delta && options_.delta_column.empty() && !comparison.context.pipeline) {
    throw Error("cannot run a delta compare", "nothing tells which rows have changed",
                "give a pipeline's --home, or name a column with --delta-column");
  }
  if (!options_.delta_column.empty() &&
      std::ranges::none_of(comparison.pairs, [&](const Pair& pair) {
        return find_delta_column(pair, options_.delta_column) != nullptr;
      })) {
    throw Error("cannot run a delta compare",
                fmt::format("no table has a column {} on both sides", options_.delta_column),
                "check the name after --delta-column");
  }
  open_earlier_run(recheck);
}

Schedule::Schedule(Comparison& comparison, std::map<const Pair*, ChangedKeys> keys)
    : comparison_(comparison),
      options_(comparison.options),
      basis_(Basis::given_keys),
      changed_(std::move(keys)) {}

void Schedule::open_earlier_run(bool recheck) {
  const CompareContext& context = comparison_.context;
  const bool has_results = context.files.exists(comparison_.results_path());
  if (recheck && !has_results) {
    throw Error("cannot recheck",
                fmt::format("{} has no finished run with these URLs and pairing options",
                            context.results_directory),
                "repeat the earlier run's options, or leave out --recheck");
  }
  if (!recheck && !options_.restart && context.files.exists(comparison_.partial_path())) {
    earlier_.emplace(context.files, comparison_.partial_path(), false);
    const bool has_progress = std::ranges::any_of(comparison_.pairs, [&](const Pair& pair) {
      const auto* table = pair.has_rows_to_compare() ? earlier_->find(pair) : nullptr;
      return table != nullptr && !table->ranges.empty();
    });
    if (has_progress && earlier_->started() >= options_.resumes_since &&
        Duration(context.clock.now() - earlier_->started()) < kLongestInterruption) {
      basis_ = Basis::interrupted_run;
      return;
    }
    earlier_.reset();
  }
  if (recheck || (options_.delta && has_results && !options_.restart)) {
    earlier_.emplace(context.files, comparison_.results_path(), true);
    basis_ = recheck ? Basis::recheck : Basis::delta;
  }
}

bool Schedule::holds_trail() const { return options_.delta && options_.delta_column.empty(); }

void Schedule::plan(ResultsWriter& file, Tally& tally) {
  if (basis_ == Basis::given_keys) {
    for (auto& [pair, changed] : changed_) {
      file.write(*pair, TablePlanRecord{.signature = pair->signature()});
      jobs_.push_back(
          {Job::Kind::changed_keys, {&ranges_.emplace_back(pair)}, std::move(changed.keys)});
    }
    return;
  }
  const CompareContext& context = comparison_.context;
  if (context.pipeline) {
    checkpoint_ = comparison_.follower.pipeline_feed(comparison_.sides.target->database());
    const std::string reader = kDeltaReaderPrefix + comparison_.id;
    if (holds_trail() && !context.pipeline->trail.checkpoint(reader)) {
      context.pipeline->trail.save_checkpoint(reader, {});
    }
  }
  const auto attempt = [&](const Pair& pair, const std::function<void()>& step) {
    try {
      if (!tally.has_failed(pair)) step();
    } catch (const Error& error) {
      tally.fail(pair, error);
      comparison_.sides = comparison_.connect(comparison_.stop);
    }
  };
  std::vector<const Pair*> pairs;
  for (const Pair& pair : comparison_.pairs) {
    if (!pair.has_rows_to_compare()) continue;
    // The new marks come before the search for changes, so that none falls between two runs.
    attempt(pair,
            [&] { mark_base(marks_[&pair], pair, checkpoint_, options_, comparison_.sides); });
    if (!tally.has_failed(pair)) pairs.push_back(&pair);
  }
  if (basis_ == Basis::delta) {
    changed_ =
        find_changed_keys(context, options_, *earlier_, pairs, checkpoint_, comparison_.sides);
  }
  std::ranges::stable_sort(pairs, std::greater(), &Pair::estimated_rows);
  for (const Pair* pair : pairs) attempt(*pair, [&] { plan_pair(*pair, file, tally); });
}

void Schedule::plan_pair(const Pair& pair, ResultsWriter& file, Tally& tally) {
  TablePlanRecord plan = marks_.at(&pair);
  plan.signature = pair.signature();
  const StoredRun::Table* earlier = earlier_ ? earlier_->find(pair) : nullptr;
  if (basis_ == Basis::delta && !changed_.at(&pair).why_full) {
    if (!holds_trail()) {
      // A column shows fewer changes than the trail, whose base therefore stays where it was.
      plan.trail_id = earlier->plan.trail_id;
      plan.trail = earlier->plan.trail;
    }
    Range& whole = ranges_.emplace_back(&pair);
    for (const auto& [index, counts] : earlier->ranges) {
      whole.counts = {whole.counts.rows + counts.rows,
                      whole.counts.target_rows + counts.target_rows};
    }
    jobs_.push_back({Job::Kind::changed_keys, {&whole}, std::move(changed_.at(&pair).keys)});
  } else if (basis_ != Basis::delta && earlier != nullptr && !earlier->ranges.empty()) {
    plan = earlier->plan;
    add_ranges(pair, plan, earlier);
  } else {
    if (basis_ == Basis::delta) {
      tally.add_note(pair, "compared in full, because " + *changed_.at(&pair).why_full);
    }
    plan.bounds = split(pair);
    add_ranges(pair, plan, nullptr);
  }
  oldest_base_ = std::min(oldest_base_.value_or(plan.trail), plan.trail);
  file.write(pair, plan);
}

std::vector<std::string> Schedule::split(const Pair& pair) const {
  const uint64_t rows = pair.estimated_rows;
  const uint64_t ranges = std::max(
      rows / options_.range_rows, std::min<uint64_t>(options_.jobs, rows / kSmallestParallelRange));
  if (ranges < 2 || pair.key_size() == 0) return {};
  // Under unlike orders a row could fall in different ranges on the two sides.
  const ColumnPair& first = pair.columns.front();
  if (first.source.index_order.empty() || first.source.index_order != first.target.index_order ||
      first.tolerance != Tolerance()) {
    return {};
  }
  // So could a key that one side spells in its own way, such as a UUID in upper case.
  for (const Format* format : {&first.formats.source, &first.formats.target}) {
    if (format->guard) return {};
    if (!format->is_identity() && (format->loosely_typed || format->tolerance.trim)) return {};
  }
  // Bounds must be values that both columns can hold, so they come from the stricter one.
  Inspector& source = comparison_.sides.source->database();
  Inspector& target = comparison_.sides.target->database();
  const bool target_is_stricter =
      !target.traits().loosely_typed &&
      (source.traits().loosely_typed || first.target.type.precision < first.source.type.precision);
  constexpr uint64_t kMostRanges = 10'000;
  const uint64_t parts = std::min(ranges, kMostRanges);
  if (target_is_stricter) return target.split(pair.target.selection, parts);
  return pair.source.mapped ? pair.source.mapped->split(source, pair.source.selection, parts)
                            : source.split(pair.source.selection, parts);
}

void Schedule::add_ranges(const Pair& pair, const TablePlanRecord& plan,
                          const StoredRun::Table* earlier) {
  const size_t count = plan.bounds.size() + 1;
  Job carried{Job::Kind::stored_keys};
  for (size_t index = 0; index < count; ++index) {
    Range& range = ranges_.emplace_back(&pair, index);
    if (earlier != nullptr && earlier->ranges.contains(index)) {
      range.counts = earlier->ranges.at(index);
      carried.ranges.push_back(&range);
      continue;
    }
    if (index > 0) range.keys.from = plan.bounds[index - 1];
    if (index + 1 < count) range.keys.below = plan.bounds[index];
    jobs_.push_back({Job::Kind::scan, {&range}});
    rows_to_scan_ += pair.estimated_rows / count;
  }
  // First in line, so that a second interruption loses little of the first run.
  if (!carried.ranges.empty()) jobs_.insert(jobs_.begin(), std::move(carried));
}

void Schedule::move_trail_hold() const {
  if (!holds_trail() || !oldest_base_) return;
  comparison_.context.pipeline->trail.save_checkpoint(kDeltaReaderPrefix + comparison_.id,
                                                      *oldest_base_);
}

void Schedule::describe(CompareReport& report) const {
  report.scope = basis_ == Basis::delta ? "delta" : basis_ == Basis::recheck ? "recheck" : "full";
  const std::string then = earlier_ ? format_time(earlier_->started()) : "";
  std::vector<std::string>& caveats = report.caveats;
  if (basis_ == Basis::interrupted_run) {
    caveats.push_back(
        fmt::format("this resumed the run of {}, and did not read again the rows that "
                    "it had found equal; --restart reads all",
                    then));
  } else if (basis_ == Basis::recheck) {
    caveats.push_back(
        fmt::format("only the rows that the run of {} left open were read again", then));
  } else if (basis_ == Basis::delta) {
    caveats.push_back(fmt::format(
        "only rows changed since the run of {} were compared; this cannot see {}", then,
        holds_trail() ? "writes made directly to the target, or changes not yet in the trail"
                      : fmt::format("deletes, or any write that does not raise {} to its highest "
                                    "value of that time or above",
                                    options_.delta_column)));
  } else if (options_.delta) {
    caveats.emplace_back("every row was compared, as the base for later delta runs");
  }
  if (holds_trail()) {
    caveats.emplace_back(
        "the pipeline keeps its trail for the next delta run, up to --max-trail-size");
  }
}

}  // namespace strait
