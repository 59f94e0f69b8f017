#include "verify/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace strait {
namespace {

std::string shown(const std::optional<std::string>& value) {
  using nlohmann::json;
  return value ? json(*value).dump(-1, ' ', false, json::error_handler_t::replace) : "NULL";
}

}  // namespace

std::string to_string(const Sample& sample) {
  constexpr size_t kPlainColumns = 6;
  std::vector<std::string> parts;
  size_t plain = 0;
  for (const Sample::Cell& cell : sample.cells) {
    if (cell.differs) {
      parts.push_back(fmt::format("*{}: source {}, target {}", cell.column, shown(cell.source),
                                  shown(cell.target)));
    } else if (cell.in_key || (sample.kind != "changed" && ++plain <= kPlainColumns)) {
      parts.push_back(fmt::format("{}={}", cell.column,
                                  shown(sample.kind == "extra" ? cell.target : cell.source)));
    }
  }
  if (plain > kPlainColumns) parts.emplace_back("...");
  return fmt::format("{:<8} {}", sample.kind, fmt::join(parts, "  "));
}

void ScanFigures::add(const ScanFigures& other) {
  if (rows == 0) until_first_row = other.until_first_row;
  rows += other.rows;
  bytes += other.bytes;
  skipped += other.skipped;
  time += other.time;
}

std::string to_string(Verdict verdict) {
  if (verdict == Verdict::equal) return "equal";
  return verdict == Verdict::different ? "different" : "incomplete";
}

Verdict TableReport::verdict() const {
  if (error || in_flight > 0) return Verdict::incomplete;
  return has_differences() ? Verdict::different : Verdict::equal;
}

Verdict CompareReport::verdict() const {
  Verdict worst = Verdict::equal;
  for (const TableReport& table : tables) worst = std::max(worst, table.verdict());
  return worst;
}

}  // namespace strait
