#pragma once

#include <atomic>

#include "verify/report.h"
#include "verify/results_file.h"

namespace strait {

/// One range of one pair: the unit of parallel work, and of resuming.
struct Range {
  const Pair* pair = nullptr;
  size_t index = 0;
  KeyRange keys;
  RangeRecord counts;
  HashedRange source;
  HashedRange target;

  /// Its first pass, and each batch of its suspects, until they are done.
  std::atomic<size_t> unfinished = 1;
};

/// Collects a run's verdicts, for the report and the out-of-sync file. Thread-safe.
class Tally {
 public:
  Tally(const std::vector<Pair>& pairs, ResultsWriter& file, size_t samples,
        DifferenceSink on_differences);

  /// `confirmed` are the keys of `reading` that are out of sync, each with its fingerprint.
  void add_differences(const Range& range, std::span<const std::string> keys,
                       const Reading& reading, std::span<const size_t> confirmed,
                       bool keep_fingerprints);

  void add_in_flight(const Range& range, std::span<const std::string> keys, const std::string& why);
  void add_in_sync(const Pair& pair, uint64_t keys);
  void add_note(const Pair& pair, const std::string& note);

  /// One of the range's unfinished parts is done.
  void finish_part(Range& range);

  /// The range stays unfinished, and its table incomplete.
  void fail(const Pair& pair, const std::string& why);
  void fail(const Pair& pair, const Error& error);
  [[nodiscard]] bool has_lost_connection() const { return has_lost_connection_; }
  [[nodiscard]] bool has_failed(const Pair& pair);

  [[nodiscard]] std::vector<TableReport> tables();

 private:
  TableReport& report_of(const Pair& pair) { return reports_[&pair - pairs_.data()]; }

  const std::vector<Pair>& pairs_;
  ResultsWriter& file_;
  size_t samples_;
  DifferenceSink on_differences_;
  std::atomic<bool> has_lost_connection_ = false;
  std::mutex mutex_;
  std::vector<TableReport> reports_;
};

}  // namespace strait
