#pragma once

#include <deque>

#include "verify/comparison.h"
#include "verify/delta.h"
#include "verify/tally.h"

namespace strait {

/// Decides what a run reads: which ranges in full, and which only under keys from an earlier run.
class Schedule {
 public:
  struct Job {
    enum class Kind {
      scan,         ///< One range, in full.
      stored_keys,  ///< Ranges of one pair that an earlier run finished.
      changed_keys,
    };

    Kind kind;
    std::vector<Range*> ranges;
    absl::flat_hash_set<std::string> keys;  ///< For changed_keys.
  };

  /// Opens the earlier run that this one builds on, before its file is replaced.
  Schedule(Comparison& comparison, bool recheck);

  Schedule(Comparison& comparison, std::map<const Pair*, ChangedKeys> keys);

  /// Plans each pair and records the plan. A pair that cannot be planned fails.
  void plan(ResultsWriter& file, Tally& tally);

  /// Keeps the trail from the base that this run sets, and no longer from the earlier one.
  void move_trail_hold() const;

  [[nodiscard]] std::vector<Job>& jobs() { return jobs_; }
  [[nodiscard]] const std::deque<Range>& ranges() const { return ranges_; }
  [[nodiscard]] const StoredRun& earlier() const { return *earlier_; }
  [[nodiscard]] uint64_t rows_to_scan() const { return rows_to_scan_; }

  [[nodiscard]] bool reads_every_row() const {
    return basis_ == Basis::none || basis_ == Basis::interrupted_run;
  }

  /// When the interrupted run that this one resumes began.
  [[nodiscard]] std::optional<UnixMicros> resumed_since() const {
    return basis_ == Basis::interrupted_run ? std::optional(earlier_->started()) : std::nullopt;
  }

  /// Sets the report's scope, and says what this run cannot see.
  void describe(CompareReport& report) const;

 private:
  enum class Basis { none, interrupted_run, recheck, delta, given_keys };

  void open_earlier_run(bool recheck);
  void plan_pair(const Pair& pair, ResultsWriter& file, Tally& tally);
  [[nodiscard]] std::vector<std::string> split(const Pair& pair) const;
  void add_ranges(const Pair& pair, const TablePlanRecord& plan, const StoredRun::Table* earlier);
  [[nodiscard]] bool holds_trail() const;

  Comparison& comparison_;
  const CompareOptions& options_;
  Basis basis_ = Basis::none;
  std::optional<StoredRun> earlier_;
  std::optional<Feed> checkpoint_;
  std::map<const Pair*, TablePlanRecord> marks_;
  std::map<const Pair*, ChangedKeys> changed_;
  std::optional<TrailPosition> oldest_base_;
  std::deque<Range> ranges_;
  std::vector<Job> jobs_;
  uint64_t rows_to_scan_ = 0;
};

}  // namespace strait
