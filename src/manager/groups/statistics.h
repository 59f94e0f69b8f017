#pragma once

#include <array>

#include "model/operation_counts.h"

namespace strait {

/// A running group's operations by table, over four periods.
struct Statistics {
  enum Period { total, daily, hourly, latest };

  struct Counts {
    UnixMicros since = 0;
    TableCounts tables;
  };

  explicit Statistics(UnixMicros now = 0) { periods.fill({now}); }

  /// First starts a new day or hour, if one has begun.
  void add(const TableCounts& tables, UnixMicros now);

  [[nodiscard]] std::string encode() const;
  [[nodiscard]] static Statistics decode(std::string_view bytes);

  std::array<Counts, 4> periods;
};

struct StatisticsView {
  std::vector<Statistics::Period> periods;  ///< Empty for all.
  std::string tables = "*";                 ///< With wildcards.
  bool only_totals = false;
  std::optional<std::pair<const char*, Duration>> rate;  ///< The unit's name and length.
};

/// In the layout of STATS.
[[nodiscard]] std::string to_text(const Statistics& statistics, bool is_replicat,
                                  const StatisticsView& view, UnixMicros now);

}  // namespace strait
