#include "manager/groups/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "mapping/names.h"

namespace strait {
namespace {

constexpr std::array kPeriodNames{"Total", "Daily", "Hourly", "Latest"};
constexpr std::array kCounters{&OperationCounts::inserts, &OperationCounts::updates,
                               &OperationCounts::deletes, &OperationCounts::truncates,
                               &OperationCounts::discards};

std::string block_of(const OperationCounts& counts, Statistics::Period period, UnixMicros since,
                     const StatisticsView& view, UnixMicros now) {
  std::string text = fmt::format("\n*** {} statistics since {} ***\n", kPeriodNames.at(period),
                                 format_local_time(since));
  if (counts.operations() + counts.discards + counts.conflicts == 0)
    return text + "\n        No database operations have been performed.\n";
  const double periods = view.rate ? static_cast<double>(std::max<UnixMicros>(now - since, 1)) /
                                         static_cast<double>(view.rate->second.count())
                                   : 1;
  const auto add_row = [&](const char* name, uint64_t count) {
    const std::string label = view.rate ? fmt::format("{}/{}:", name, view.rate->first) : name;
    text +=
        fmt::format("        Total {:<28}{:>21.2f}\n", label, static_cast<double>(count) / periods);
  };
  add_row("inserts", counts.inserts);
  add_row("updates", counts.updates);
  add_row("deletes", counts.deletes);
  add_row("upserts", 0);
  if (counts.truncates > 0) add_row("truncates", counts.truncates);
  add_row("discards", counts.discards);
  add_row("operations", counts.operations());
  if (counts.conflicts == 0) return text;
  add_row("CDR conflicts", counts.conflicts);
  add_row("CDR resolutions succeeded", counts.conflicts - counts.parked);
  add_row("CDR resolutions failed", counts.parked);
  return text;
}

bool is_shown(const std::string& table, const std::string& pattern) {
  return matches_wildcards(pattern, table, true) || matches_wildcards("*." + pattern, table, true);
}

}  // namespace

void Statistics::add(const TableCounts& tables, UnixMicros now) {
  constexpr UnixMicros kQuarterHour = 900'000'000;  // Every zone's hours start on one.
  for (const auto& [period, start] : {std::pair{daily, "%Y-%m-%d"}, {hourly, "%Y-%m-%d %H:00"}}) {
    Counts& counts = periods.at(period);
    if (counts.since / kQuarterHour == now / kQuarterHour) continue;
    const std::string current = format_local_time(now, start);
    if (current != format_local_time(counts.since, start))
      counts = {parse_local_time(current).value_or(now)};
  }
  for (Counts& period : periods) {
    for (const auto& [route, counts] : tables) period.tables[route] += counts;
  }
}

std::string Statistics::encode() const {
  std::string bytes;
  for (const Counts& period : periods) {
    append_varint(bytes, period.since);
    append_varint(bytes, period.tables.size());
    for (const auto& [route, counts] : period.tables) {
      append_sized(bytes, route.first);
      append_sized(bytes, route.second);
      for (const auto counter : kCounters) append_varint(bytes, counts.*counter);
    }
  }
  // Last, as the process of an earlier release sends none.
  for (const Counts& period : periods) {
    for (const auto& [route, counts] : period.tables) {
      append_varint(bytes, counts.conflicts);
      append_varint(bytes, counts.parked);
    }
  }
  return bytes;
}

Statistics Statistics::decode(std::string_view bytes) {
  Statistics statistics;
  ByteReader in(bytes);
  for (Counts& period : statistics.periods) {
    period.since = static_cast<UnixMicros>(in.varint());
    for (uint64_t left = in.varint(); left > 0; --left) {
      const std::string source(in.sized());
      OperationCounts& counts = period.tables[{source, std::string(in.sized())}];
      for (const auto counter : kCounters) counts.*counter = in.varint();
    }
  }
  for (Counts& period : statistics.periods) {
    for (auto& [route, counts] : period.tables) {
      if (in.empty()) break;
      counts.conflicts = in.varint();
      counts.parked = in.varint();
    }
  }
  return statistics;
}

std::string to_text(const Statistics& statistics, bool is_replicat, const StatisticsView& view,
                    UnixMicros now) {
  // An Extract's tables come under a heading for each trail.
  std::map<std::string, std::vector<TableCounts::key_type>> sections;
  for (const auto& [route, counts] : statistics.periods[Statistics::total].tables) {
    if (is_shown(route.first, view.tables) || (is_replicat && is_shown(route.second, view.tables)))
      sections[is_replicat ? "" : route.second].push_back(route);
  }
  if (sections.empty())
    return fmt::format("No active {} maps.\n", is_replicat ? "replication" : "extraction");

  std::string text = fmt::format("Start of Statistics at {}.\n", format_local_time(now));
  const auto add_blocks = [&](std::span<const TableCounts::key_type> routes) {
    for (const auto period :
         {Statistics::total, Statistics::daily, Statistics::hourly, Statistics::latest}) {
      if (!view.periods.empty() && std::ranges::count(view.periods, period) == 0) continue;
      const auto& [since, tables] = statistics.periods.at(period);
      OperationCounts sum;
      for (const auto& route : routes) {
        if (tables.contains(route)) sum += tables.at(route);
      }
      text += block_of(sum, period, since, view, now);
    }
  };
  for (const auto& [trail, routes] : sections) {
    if (!is_replicat) text += fmt::format("\nOutput to {}:\n", trail);
    if (view.only_totals) {
      text += "\nCumulative totals for specified table(s):\n";
      add_blocks(routes);
      continue;
    }
    for (const auto& route : routes) {
      text += is_replicat ? fmt::format("\nReplicating from {} to {}:\n", route.first, route.second)
                          : fmt::format("\nExtracting from {0} to {0}:\n", route.first);
      add_blocks({&route, 1});
    }
  }
  return text + "\nEnd of Statistics.\n";
}

}  // namespace strait
