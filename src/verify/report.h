#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"

namespace strait {

enum class Verdict { equal, different, incomplete };

[[nodiscard]] std::string to_string(Verdict verdict);

/// One row that differs, with values cut short for reading.
struct Sample {
  struct Cell {
    std::string column;
    bool in_key = false;
    bool differs = false;
    std::optional<std::string> source;  ///< Nullopt for NULL, or without a row on that side.
    std::optional<std::string> target;
  };

  std::string kind;  ///< `missing`, `extra` or `changed`.
  std::vector<Cell> cells;
};

/// On one line, with values quoted and escaped, so that spaces show and none can drive a terminal.
[[nodiscard]] std::string to_string(const Sample& sample);

/// How one side's first pass went. Times are summed over its ranges.
struct ScanFigures {
  uint64_t rows = 0;
  uint64_t bytes = 0;
  uint64_t skipped = 0;  ///< By a mapping's filter.
  Duration time{};
  Duration until_first_row{};

  void add(const ScanFigures& other);
};

struct TableReport {
  std::optional<std::string> source;
  std::vector<std::string> sources;  ///< `source`, and any others that are mapped into the target.
  std::optional<std::string> target;
  std::vector<std::string> key;
  std::vector<std::string> left_out;  ///< Columns of the target; `notes` has the reasons.

  uint64_t rows = 0;  ///< On the source, as of the last first pass over them.
  uint64_t target_rows = 0;
  uint64_t missing = 0;
  uint64_t extra = 0;
  uint64_t changed = 0;
  uint64_t in_flight = 0;  ///< Keys that did not settle.
  uint64_t in_sync = 0;    ///< Keys that were read again and found equal.

  std::vector<std::string> mismatches;  ///< A table or column on one side only.
  std::vector<std::string> tolerances;
  std::vector<std::string> notes;
  std::optional<std::string> error;  ///< Why some rows were not checked.
  std::vector<Sample> samples;
  ScanFigures source_scan;
  ScanFigures target_scan;

  [[nodiscard]] uint64_t differing_rows() const { return missing + extra + changed; }
  /// Also when the compare was incomplete.
  [[nodiscard]] bool has_differences() const { return differing_rows() > 0 || !mismatches.empty(); }
  [[nodiscard]] Verdict verdict() const;
};

struct CompareReport {
  std::string scope;         ///< `full`, `delta` or `recheck`.
  std::string confirmation;  ///< How suspects were settled, in words.
  std::vector<std::string> caveats;
  std::vector<TableReport> tables;
  std::string file;  ///< Where the out-of-sync rows are listed.
  double seconds = 0;
  UnixMicros started = 0;        ///< Of the interrupted run, when this one resumed it.
  bool was_interrupted = false;  ///< By a stop or a lost connection.

  /// Incomplete if any table is.
  [[nodiscard]] Verdict verdict() const;
};

}  // namespace strait
