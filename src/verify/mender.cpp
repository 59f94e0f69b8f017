#include "verify/mender.h"

#include <fmt/format.h>

#include <algorithm>

#include "verify/exact_reading.h"

namespace strait {
namespace {

constexpr uint64_t kMostStatementBytes = uint64_t{48} << 20;
constexpr uint64_t kStatementOverhead = 200;

/// About what the repeats of equal rows take, each of which has a statement of its own.
uint64_t statement_bytes(const Reading& reading, std::span<const size_t> keys) {
  uint64_t bytes = 0;
  for (const size_t key : keys) {
    const Surplus surplus = reading.surplus(key);
    for (const Surplus::Rows* rows : {&surplus.source, &surplus.target}) {
      for (const auto& [row, count] : *rows) {
        bytes += (count - 1) * (row->image.size() + kStatementOverhead);
      }
    }
  }
  return bytes;
}

}  // namespace

struct Mender::Batch {
  std::span<const KeyRecord> records;
  std::vector<std::string> keys;
  Reading reading;
  std::vector<size_t> to_write;
  std::vector<KeyRecord> changing;
  std::map<size_t, std::string> refused;
};

std::vector<KeyRecord> Mender::mend(std::vector<KeyRecord> records, bool may_park) {
  may_park_ = may_park;
  mend_in_parts(records, false);
  if (!changing_.empty() && pair_.follows_trail()) {
    records = std::exchange(changing_, {});
    mend_in_parts(records, true);
  }
  if (!std::exchange(changing_, {}).empty()) {
    outcome_.reasons.insert("some rows changed again before their repair, and were left alone");
  }
  return std::exchange(refused_, {});
}

void Mender::mend_in_parts(std::span<const KeyRecord> records, bool exactly) {
  const std::optional<std::string> failure = try_together(records, exactly);
  if (!failure) return;
  if (records.size() > 1) {
    mend_in_parts(records.first(records.size() / 2), exactly);
    mend_in_parts(records.subspan(records.size() / 2), exactly);
    return;
  }
  note_reason(*failure);
  refused_.push_back(records.front());
}

/// Returns why nothing was written, if the batch failed as a whole.
std::optional<std::string> Mender::try_together(std::span<const KeyRecord> records, bool exactly) {
  Batch batch{.records = records};
  for (const KeyRecord& record : records) batch.keys.push_back(record.key);
  bool locked = false;
  const auto lock = [&] {
    if (options_.script) return;
    target().begin_repair(*pair_.target_table);
    locked = true;
  };
  if (!exactly) lock();
  auto reading = exactly
                     ? read_exactly(*comparison_.context.pipeline, comparison_.follower,
                                    comparison_.sides, pair_, batch.keys, comparison_.stop, lock)
                     : read_both(comparison_.sides, pair_, batch.keys);
  std::optional<std::string> failure = key_far_from_unique(pair_).cause();
  if (reading) {
    batch.reading = std::move(*reading);
    choose_keys(batch, exactly);
    failure = write(batch);
  }
  if (locked && failure) target().roll_back_repair();
  if (locked && !failure) failure = target().commit_repair();
  if (!failure) account_for(batch);
  return failure;
}

void Mender::choose_keys(Batch& batch, bool exact) {
  for (size_t key = 0; key < batch.keys.size(); ++key) {
    const bool known = !batch.reading.unknown[key];
    if (known && !batch.reading.surplus(key).difference().any()) continue;
    if (known && (exact || batch.reading.fingerprint(key) == batch.records[key].fingerprint)) {
      batch.to_write.push_back(key);
    } else {
      batch.changing.push_back(batch.records[key]);
    }
  }
}

/// Within read_together, so that the wait for a lock is short while the target is locked.
std::optional<std::vector<KeyRows>> Mender::fetch_source(const ReadPlan& plan, const Batch& batch) {
  Side& source = *comparison_.sides.source;
  std::optional<std::vector<KeyRows>> rows;
  source.database().read_together([&] { rows = source.fetch(plan, batch.keys); });
  return rows;
}

/// A row that a predicate hides on one side is neither missing nor extra. A predicate on the source
/// alone describes a partial copy, though, unless a pipeline carries the whole table. False when
/// the rows would take too much memory.
bool Mender::spare_keys_beyond_predicates(Batch& batch) {
  const auto spare = [&](const std::vector<KeyRows>& seen,
                         const std::optional<std::vector<KeyRows>>& all) {
    if (!all) return false;
    std::erase_if(batch.to_write, [&](size_t key) {
      if ((*all)[key].count() <= seen[key].count()) return false;
      note_reason("some keys have a row outside the predicate; repair them without it");
      return true;
    });
    return true;
  };
  const auto unfiltered = [](ReadPlan plan) {
    plan.selection.predicate.clear();
    return plan;
  };
  const bool on_target = !pair_.target.selection.predicate.empty();
  const bool on_source = !pair_.source.selection.predicate.empty() &&
                         (on_target || comparison_.follower.is_in_a_pipeline(pair_));
  return (!on_source ||
          spare(batch.reading.source, fetch_source(unfiltered(pair_.source), batch))) &&
         (!on_target || spare(batch.reading.target, comparison_.sides.target->fetch(
                                                        unfiltered(pair_.target), batch.keys)));
}

std::optional<std::string> Mender::write(Batch& batch) {
  if (!spare_keys_beyond_predicates(batch)) return key_far_from_unique(pair_).cause();
  if (batch.to_write.empty()) return std::nullopt;
  if (statement_bytes(batch.reading, batch.to_write) > kMostStatementBytes) {
    return "one row is missing or extra too many times; reload the table";
  }
  std::optional<std::vector<KeyRows>> excluded(std::in_place);
  if (!pair_.excluded.empty()) {
    excluded = fetch_source(with_excluded_columns(pair_), batch);
    if (!excluded) return key_far_from_unique(pair_).cause();
  }
  execute(plan_fixes(target(), pair_, batch.reading, batch.to_write, *excluded, may_park_), batch);
  if (options_.script) return std::nullopt;

  const auto written = comparison_.sides.target->fetch(pair_.target, batch.keys);
  if (!written) return key_far_from_unique(pair_).cause();
  for (const size_t key : batch.to_write) {
    if (!batch.refused.contains(key) &&
        Surplus(batch.reading.source[key], (*written)[key]).difference().any()) {
      return "the target does not keep the source's value as it is; change the column's type, or "
             "allow the difference with --format";
    }
  }
  return std::nullopt;
}

void Mender::execute(const std::vector<RepairStep>& steps, Batch& batch) {
  std::vector<std::string> all;
  for (const RepairStep& step : steps) {
    if (!step.failure) all.insert(all.end(), step.statements.begin(), step.statements.end());
  }
  if (options_.script) std::ranges::for_each(all, options_.script);
  const bool all_done = options_.script || !target().try_statements(all);
  for (const RepairStep& step : steps) {
    const auto failure =
        step.failure || all_done ? step.failure : target().try_statements(step.statements);
    if (!failure) continue;
    for (const size_t key : step.keys) batch.refused[key] = *failure;
  }
}

void Mender::account_for(Batch& batch) {
  std::ranges::move(batch.changing, std::back_inserter(changing_));
  for (const size_t key : batch.to_write) {
    if (const auto refusal = batch.refused.find(key); refusal != batch.refused.end()) {
      note_reason(refusal->second);
      if (!pair_.left_out.empty() && batch.reading.surplus(key).difference().missing > 0) {
        note_reason(fmt::format(
            "an inserted row gets only the target's default for {}; give each a default, or reload "
            "the table",
            fmt::join(pair_.left_out, ", ")));
      }
      refused_.push_back(batch.records[key]);
      continue;
    }
    const Difference mended = batch.reading.surplus(key).difference();
    outcome_.inserted += mended.missing;
    outcome_.updated += mended.changed;
    outcome_.deleted += mended.extra;
  }
}

void Mender::note_reason(const std::string& reason) {
  constexpr size_t kMostReasons = 10;
  if (outcome_.reasons.size() < kMostReasons) outcome_.reasons.insert(reason);
}

}  // namespace strait
