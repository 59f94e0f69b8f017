#include "mapping/layer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace strait {

ColumnType number_type() { return {LogicalType::integer, "bigint", 64}; }
ColumnType moment_type() { return {LogicalType::timestamp, "timestamp(6)", {}, 6}; }

ColumnType text_type(std::optional<int> length) {
  return {LogicalType::text, length ? fmt::format("varchar({})", *length) : "text", length};
}

TableName layer_table(Layer layer, TableName copy, const SqlSpelling& spelling) {
  if (layer == Layer::history) copy.name += "_history";
  if (layer == Layer::journal) copy.name.insert(0, spelling.plain(kJournalPrefix));
  return copy;
}

std::vector<Column> layer_columns(Layer layer, const SqlSpelling& spelling) {
  const auto column = [&](const char* name, ColumnType type) {
    return Column{0, spelling.plain(name), std::move(type), false};
  };
  if (layer == Layer::history) {
    return {column("EDW_SCN", number_type()), column("EDW_COMMIT_TIMESTAMP", moment_type()),
            column("EDW_TRANS_TYPE", text_type(8)), column("EDW_ROW_RANK", number_type())};
  }
  return {column("WINDOW_ID", number_type()), column("JRN_DATE", moment_type()),
          column("JRN_FLAG", text_type(1))};
}

TableSchema layer_schema(Layer layer, TableSchema source, const SqlSpelling& spelling) {
  source.key.clear();
  source.whole_old_rows = false;
  for (Column& column : source.columns) column.nullable = true;
  for (Column& own : layer_columns(layer, spelling)) {
    if (std::ranges::any_of(source.columns, [&](const Column& column) {
          return equal_ignoring_case(column.name, own.name);
        })) {
      throw Error(
          fmt::format("cannot keep a {} of {}", layer == Layer::history ? "history" : "journal",
                      source.name.display()),
          fmt::format("it has a column {} of its own", own.name),
          "rename that column, or give the layer a MAP that leaves the table out");
    }
    source.columns.push_back(std::move(own));
  }
  return source;
}

}  // namespace strait
