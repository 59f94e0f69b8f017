#pragma once

#include <map>
#include <mutex>

#include "verify/reading.h"

namespace strait {

/// What a run settles about a table before it reads rows.
struct TablePlanRecord {
  std::string signature;
  std::vector<std::string> bounds;  ///< Between its ranges.

  // From where a later delta run must look for changes.
  std::string trail_id;
  TrailPosition trail;
  std::string delta_column;
  std::optional<std::string> source_mark;
  std::optional<std::string> target_mark;
};

/// A range whose every row has a verdict.
struct RangeRecord {
  uint64_t rows = 0;
  uint64_t target_rows = 0;
};

/// A key that is out of sync or in flight.
struct KeyRecord {
  size_t range = 0;
  std::string key;
  Difference difference;     ///< None for a key in flight.
  uint64_t fingerprint = 0;  ///< Of the reading that confirmed it; 0 when it keeps changing.
};

/// Appends to a run's out-of-sync file, which docs/compare.md specifies. Thread-safe.
class ResultsWriter {
 public:
  ResultsWriter(const CompareContext& context, const std::string& path, UnixMicros started);

  void write(const Pair& pair, const TablePlanRecord& plan);
  void write(const Pair& pair, const std::vector<KeyRecord>& keys);
  void write(const Pair& pair, size_t range, const RangeRecord& record);

  /// Ends the file, durably.
  void finish(const std::string& result);

 private:
  void append(const std::string& lines);

  std::mutex mutex_;
  std::unique_ptr<File> file_;
  uint64_t size_ = 0;
};

/// An earlier run's file. Of one that was interrupted, it reads as far as the lines are whole.
class StoredRun {
 public:
  struct Table {
    TablePlanRecord plan;
    std::map<size_t, RangeRecord> ranges;
    uint64_t first_key_offset = 0;
    uint64_t keys = 0;

    [[nodiscard]] bool is_complete() const { return ranges.size() == plan.bounds.size() + 1; }
  };

  /// Throws for a later version, and when `finished` for any damage.
  StoredRun(FileSystem& files, std::string path, bool finished);

  [[nodiscard]] UnixMicros started() const { return started_; }

  /// Null unless the run compared the pair as it is now.
  [[nodiscard]] const Table* find(const Pair& pair) const;

  /// Passes the pair's keys, in the order they were written. Not thread-safe.
  void read_keys(const Pair& pair, const std::function<void(KeyRecord)>& sink) const;

 private:
  /// `visit` gets each whole line and its offset, and returns whether to go on.
  void read_lines(uint64_t offset,
                  const std::function<bool(std::string_view, uint64_t)>& visit) const;
  [[nodiscard]] Error damaged(const std::string& cause) const;

  std::string path_;
  std::unique_ptr<File> file_;
  UnixMicros started_ = 0;
  std::map<std::string, Table> tables_;
};

}  // namespace strait
