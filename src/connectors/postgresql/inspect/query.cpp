#include "connectors/postgresql/inspect/query.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/postgresql/inspect/values.h"
#include "connectors/postgresql/source/copy_text.h"
#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

constexpr size_t kBufferSize = 64 << 10;

/// The sampled values at which the next of {ranges} equal parts begins.
constexpr const char* kBoundaries = R"(
SELECT c0 FROM (SELECT c0, row_number() OVER (ORDER BY c0) - 1 place, count(*) OVER () total {0}) s
WHERE place > 0 AND place * {1} / total <> (place - 1) * {1} / total ORDER BY place)";

}  // namespace

RowQuery::RowQuery(Connection& connection, const KnownTable& table, const Selection& rows)
    : connection_(connection), table_(table), rows_(rows), action_("read " + rows.table.display()) {
  for (const Selection::Column& column : rows.columns) add_column(column.name);
}

size_t RowQuery::add_column(const std::string& name) {
  columns_.push_back(&table_.column(name));
  return columns_.size() - 1;
}

std::string RowQuery::from(const Terms& conditions, std::string_view sampling,
                           bool with_version) const {
  Terms fields;
  for (const StoredColumn* column : columns_) {
    fields.push_back(quote(column->attribute.name) + ' ' + name(fields.size()));
  }
  if (with_version) fields.emplace_back(table_.has_versions ? "xmin AS version" : "'' AS version");
  // The newline ends any comment.
  const std::string chosen = rows_.predicate.empty() ? "" : " WHERE (" + rows_.predicate + "\n)";
  return fmt::format("FROM (SELECT {} FROM {} {}{}) t{}{}", fmt::join(fields, ", "),
                     table_.relation.own_rows(), sampling, chosen,
                     conditions.empty() ? "" : " WHERE ", fmt::join(conditions, " AND "));
}

RowQuery::Terms RowQuery::within(const KeyRange& range) const {
  Terms conditions;
  if (range.from) conditions.push_back(is_ordered(column(0), name(0), ">=", *range.from));
  if (range.below) {
    const std::string below = is_ordered(column(0), name(0), "<", *range.below);
    const bool with_nulls = !range.from && !column(0).attribute.not_null;
    conditions.push_back(with_nulls ? fmt::format("({} OR {})", below, is_null(name(0))) : below);
  }
  return conditions;
}

void RowQuery::scan(const Terms& conditions, bool with_versions,
                    const Inspector::RowSink& sink) const {
  // COPY would write a row without columns just like one with an empty string.
  const bool version_follows = with_versions || size() == 0;
  TableSchema layout;
  Terms fields;
  for (size_t i = 0; i < size(); ++i) {
    layout.columns.push_back({.type = column(i).attribute.type.described});
    fields.push_back(name(i));
  }
  if (version_follows) {
    layout.columns.emplace_back();
    fields.emplace_back("version");
  }
  connection_.start_copy_out(action_,
                             fmt::format("COPY (SELECT {} {}) TO STDOUT", fmt::join(fields, ", "),
                                         from(conditions, {}, version_follows)));
  CopyTextDecoder decoder(layout);
  std::string lines;
  const auto deliver = [&] {
    for (Row rest = decoder.decode(lines); !rest.empty(); rest = rest.subspan(fields.size())) {
      sink(rest.first(size()), with_versions ? rest[size()].bytes() : std::string_view());
    }
    lines.clear();
  };
  while (const auto line = connection_.read_copy(action_)) {
    lines += *line;
    if (lines.size() >= kBufferSize) deliver();
  }
  if (!lines.empty()) deliver();
}

std::vector<std::string> RowQuery::values_of(size_t place, const std::string& sql) const {
  const Conversion conversion = conversion_for(column(place).attribute.type.described);
  std::vector<std::string> values;
  std::string scratch;
  for (const auto& row : connection_.query_one(action_, sql)) {
    values.emplace_back(convert(conversion, row.text(0), scratch));
  }
  return values;
}

std::vector<std::string> RowQuery::split(size_t ranges) const {
  if (ranges < 2 || key_size() == 0 || table_.pages == 0 || column(0).equals.empty()) return {};
  // Neighbours on a page tend to have like keys, so take a few rows from each of many pages.
  const double pages = std::clamp(40.0 * static_cast<double>(ranges), 500.0, 20'000.0);
  const double share_of_pages = std::min(1.0, pages / static_cast<double>(table_.pages));
  const double rows = share_of_pages * static_cast<double>(table_.described.estimated_rows);
  const std::string sample =
      from({"c0 IS NOT NULL", fmt::format("random() < {:f}", 4 * pages / std::max(rows, 1.0))},
           fmt::format("TABLESAMPLE SYSTEM ({:f})", 100 * share_of_pages));
  std::vector<std::string> bounds = values_of(0, fmt::format(kBoundaries, sample, ranges));
  bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());
  return bounds;
}

std::optional<std::string> RowQuery::maximum(size_t place) const {
  std::vector<std::string> last =
      values_of(place, fmt::format("SELECT {0} {1} ORDER BY {0} DESC LIMIT 1", name(place),
                                   from({name(place) + " IS NOT NULL"})));
  if (last.empty()) return std::nullopt;
  return std::move(last.front());
}

}  // namespace strait::postgresql
