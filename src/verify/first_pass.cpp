#include "verify/first_pass.h"

#include <atomic>
#include <mutex>

#include "base/task_group.h"
#include "base/wait.h"
#include "verify/spill.h"

namespace strait {
namespace {

/// Few enough to be cheap to group by; enough that a thousand differences touch a small share.
constexpr size_t kDigestBuckets = 16384;

using SideTask = std::function<void(const std::stop_token&)>;

void run_both(const SideTask& source, const SideTask& target, const std::stop_token& stop) {
  std::atomic<int> unfinished = 2;
  TaskGroup tasks(stop);
  for (const SideTask* task : {&source, &target}) {
    tasks.spawn([&, task] {
      (*task)(tasks.token());
      --unfinished;
    });
  }
  tasks.join();
  // A side can hear of a stop before `stop` does.
  if (unfinished > 0) throw Stopped();
  throw_if_stopped(stop);
}

void search(Spill& source, Spill& target, const std::vector<bool>& buckets, bool trusts_sums,
            SuspectBatcher& suspects, const std::stop_token& stop) {
  std::mutex adding;
  bool has_failed = false;
  const auto search_half = [&](Spill::Half half, const std::stop_token& token) {
    Spill::find_differences(source, target, buckets, trusts_sums, half, [&](std::string_view key) {
      const std::lock_guard lock(adding);
      throw_if_stopped(token);
      // Adding may query the sides, and a second try would hide the first failure.
      if (std::exchange(has_failed, true)) throw Stopped();
      suspects.add(key);
      has_failed = false;
    });
  };
  run_both([&](const auto& token) { search_half(Spill::Half::even, token); },
           [&](const auto& token) { search_half(Spill::Half::odd, token); }, stop);
}

}  // namespace

RowForm FirstPass::choose_form(const Pair& pair, Sides& sides) const {
  if (options_.literal) return RowForm::literal;
  // Under a tolerance, unequal bytes are to be expected, and each would become a suspect.
  const bool strict = std::ranges::all_of(
      pair.columns, [](const ColumnPair& column) { return column.tolerance == Tolerance(); });
  if (!strict || pair.key_size() == 0 || pair.source.mapped) return RowForm::hash;
  const std::string format = sides.source->database().raw_format(pair.source.selection);
  const bool alike =
      !format.empty() && format == sides.target->database().raw_format(pair.target.selection);
  return alike ? RowForm::raw_hash : RowForm::hash;
}

bool FirstPass::uses_digests(const Pair& pair, RowForm form, Sides& sides) const {
  if (form != RowForm::raw_hash || options_.digests == DigestPlace::strait) return false;
  if (options_.digests == DigestPlace::database) return true;
  // A database that hashes its own rows cannot be held to a rate.
  return options_.max_rows_per_second == 0 &&
         (sides.source->database().prefers_digests(pair.source.selection) ||
          sides.target->database().prefers_digests(pair.target.selection));
}

/// Leaves in the range only the buckets that differ, and in its counts the rows of the others.
void FirstPass::narrow_by_digests(Range& range, Sides& sides, const std::stop_token& stop) {
  std::vector<std::string> source;
  std::vector<std::string> target;
  const auto digest = [&](Side& side, const ReadPlan& plan) {
    return side.database().digests(plan.selection, range.keys, kDigestBuckets);
  };
  run_both([&](const auto&) { source = digest(*sides.source, range.pair->source); },
           [&](const auto&) { target = digest(*sides.target, range.pair->target); }, stop);
  ensure(source.size() == kDigestBuckets && target.size() == kDigestBuckets,
         "a database gives a digest for each bucket");
  for (size_t i = 0; i < kDigestBuckets; ++i) {
    range.keys.buckets.push_back(source[i] != target[i]);
    if (source[i] == target[i]) range.counts.rows += std::stoull(source[i]);
  }
  range.counts.target_rows = range.counts.rows;
  rows_read_ += 2 * range.counts.rows;
}

void FirstPass::run(Range& range, Sides& sides, SuspectBatcher& suspects,
                    const std::stop_token& stop) {
  const Pair& pair = *range.pair;
  const RowForm form = choose_form(pair, sides);
  if (uses_digests(pair, form, sides)) {
    narrow_by_digests(range, sides, stop);
    if (std::ranges::count(range.keys.buckets, true) == 0) return;
  }
  Spill source(context_.files, context_.results_directory);
  Spill target(context_.files, context_.results_directory);
  const auto reader = [&](Side& side, const ReadPlan& plan, Spill& spill, Pace& pace,
                          HashedRange& hashed) {
    return [&](const std::stop_token& token) {
      hashed = side.hash_rows(plan, range.keys, form, spill, [&](size_t rows) {
        throw_if_stopped(token);
        rows_read_ += rows;
        pace.account_for(rows, token);
      });
    };
  };
  run_both(reader(*sides.source, pair.source, source, source_pace_, range.source),
           reader(*sides.target, pair.target, target, target_pace_, range.target), stop);
  range.counts.rows += range.source.total.rows;
  range.counts.target_rows += range.target.total.rows;
  const bool trusts_sums = form != RowForm::literal;
  if (trusts_sums && range.source.total == range.target.total) return;

  std::vector<bool> buckets(Spill::kBuckets, true);
  // The digests of a small range would take more bytes than its records.
  if (trusts_sums && range.counts.rows + range.counts.target_rows > Spill::kBuckets) {
    std::vector<Digest> ours;
    std::vector<Digest> theirs;
    run_both([&](const auto&) { ours = sides.source->bucket_digests(source); },
             [&](const auto&) { theirs = sides.target->bucket_digests(target); }, stop);
    for (size_t i = 0; i < buckets.size(); ++i) buckets[i] = ours.at(i) != theirs.at(i);
  }
  run_both([&](const auto&) { sides.source->bring(buckets, source); },
           [&](const auto&) { sides.target->bring(buckets, target); }, stop);
  search(source, target, buckets, trusts_sums, suspects, stop);
}

}  // namespace strait
