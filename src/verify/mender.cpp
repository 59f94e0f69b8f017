#include "verify/mender.h"

#include <algorithm>

#include "verify/exact_reading.h"

namespace strait {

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

std::optional<std::string> Mender::write(Batch& batch) {
  if (batch.to_write.empty()) return std::nullopt;
  std::optional<std::vector<KeyRows>> excluded(std::in_place);
  if (!pair_.excluded.empty()) {
    excluded = comparison_.sides.source->fetch(with_excluded_columns(pair_), batch.keys);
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
