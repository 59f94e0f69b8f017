#include "connectors/mysql/key_ranges.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "connectors/mysql/canonical.h"
#include "connectors/mysql/sql.h"

namespace strait::mysql {
namespace {

constexpr const char* kAction = "split a table";

/// Keys are dense enough to cut by arithmetic when one number in this many is used.
constexpr uint64_t kSparsest = 4;

std::optional<std::vector<std::string>> cut_evenly(Connection& connection, const TableName& table,
                                                   const DeclaredColumn& column, size_t parts,
                                                   uint64_t rows) {
  if (!column.type.name.ends_with("int")) return std::nullopt;
  const ResultRow ends =
      connection
          .query(kAction, fmt::format("SELECT min({0}), max({0}) FROM {1}",
                                      quote_identifier(column.name), quote_table(table)))
          .at(0);
  int64_t least = 0;
  int64_t greatest = 0;
  if (!absl::SimpleAtoi(ends.text(0), &least) || !absl::SimpleAtoi(ends.text(1), &greatest))
    return std::nullopt;
  const uint64_t span = static_cast<uint64_t>(greatest) - static_cast<uint64_t>(least);
  if (span / kSparsest > rows || span < parts) return std::nullopt;
  std::vector<std::string> points;
  for (size_t i = 1; i < parts; ++i)
    points.push_back(std::to_string(least + static_cast<int64_t>(span / parts * i)));
  return points;
}

}  // namespace

bool can_cut_by(const DeclaredColumn& column) {
  const DeclaredType& type = column.type;
  switch (type.described.logical) {
    case LogicalType::integer: return type.name.ends_with("int");
    case LogicalType::decimal:
    case LogicalType::date:
    case LogicalType::timestamp:
    case LogicalType::instant:
    case LogicalType::uuid: return true;
    case LogicalType::binary: return type.name.ends_with("binary");
    case LogicalType::text:
    case LogicalType::padded_text: return type.name.ends_with("char");
    default: return false;
  }
}

std::vector<std::string> cut_points(Connection& connection, const TableName& table,
                                    const DeclaredColumn& column, size_t parts) {
  const uint64_t rows = read_table(connection, table).value_or(DeclaredTable()).estimated_rows;
  if (parts < 2 || rows < parts || !can_cut_by(column)) return {};
  if (auto points = cut_evenly(connection, table, column, parts, rows)) return *points;

  // Each step starts at the last point, so the index is walked once in all.
  ServerCharsets charsets(connection.url(), connection.stop());
  RowReader reader(table, charsets);
  reader.add(column);
  const std::string name = quote_identifier(column.name);
  std::vector<std::string> points;
  for (size_t found = 0; found == points.size() && found + 1 < parts; ++found) {
    std::string after = name + (points.empty() ? " IS NOT NULL" : " > ");
    if (!points.empty()) append_comparand(after, column, Value(points.back()));
    connection.stream(
        kAction,
        fmt::format("SELECT {} FROM {} WHERE {} ORDER BY {} LIMIT {}, 1", reader.select_list(),
                    quote_table(table), after, name, rows / parts),
        [&](Row row) { points.emplace_back(reader.convert(row)[0].bytes()); });
  }
  return points;
}

std::string in_range(const DeclaredColumn& column, const std::optional<std::string>& from,
                     const std::optional<std::string>& below) {
  const std::string name = quote_identifier(column.name);
  const auto compared = [&](const char* comparison, const std::string& bound) {
    std::string sql = name + comparison;
    append_comparand(sql, column, Value(bound));
    return sql;
  };
  if (!below) return from ? compared(" >= ", *from) : "true";
  if (from) return compared(" >= ", *from) + " AND " + compared(" < ", *below);
  return fmt::format("({} OR {} <=> NULL)", compared(" < ", *below), name);
}

}  // namespace strait::mysql
