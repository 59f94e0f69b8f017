#include "connectors/postgresql/source/logged_shape.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "connectors/postgresql/canonical.h"
#include "connectors/postgresql/source/definition.h"
#include "connectors/postgresql/source/divergence.h"
#include "connectors/postgresql/source/prerequisites.h"
#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

/// A partitioned table has these only in its leaves.
const ShapeQuery kFills{"fills", R"(
SELECT attname, min(array_to_string(attmissingval, '') COLLATE "C") FROM pg_attribute
WHERE attrelid = ANY ($1::oid || ARRAY(SELECT relid::oid FROM pg_partition_tree($1::oid)))
  AND atthasmissing GROUP BY 1 ORDER BY 1)",
                        2};

const ShapeQuery kEnums{"enums", R"(
SELECT nullif(nspname, current_schema()), typname,
  (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = e.oid)
FROM pg_type e JOIN pg_namespace n ON n.oid = typnamespace
WHERE typtype = 'e' AND e.oid = ANY (ARRAY(
  SELECT unnest(ARRAY[t.oid, t.typelem, t.typbasetype])
  FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = $1 AND attnum > 0))
ORDER BY e.oid)",
                        3};

void add_enum(const ResultRow& row, std::vector<NativeObject>& objects) {
  const TableName name{row.text(0), row.text(1)};
  std::vector<std::string> literals = row.strings(2);
  for (std::string& label : literals) label = literal(label);
  if (!name.schema.empty()) {
    objects.push_back({NativeObject::Kind::schema,
                       {"", name.schema},
                       "CREATE SCHEMA " + quote(name.schema),
                       true});
  }
  objects.push_back({.name = name,
                     .statement = fmt::format("CREATE TYPE {} AS ENUM ({})",
                                              name.schema.empty() ? quote(name.name) : quote(name),
                                              fmt::join(literals, ", ")),
                     .required = true,
                     .labels = row.strings(2)});
}

/// Nullopt if the table was dropped just as its shape was to be recorded.
std::optional<LoggedShape> parse_shape(std::string_view json, TableId id) try {
  const Shape shape = stored_shape(json);
  if (!has_table(shape)) return std::nullopt;
  const SourceTable table = source_table_in(shape, id);
  LoggedShape logged{Baseline{table.schema, facts_in(shape)}, definition_in(shape, table)};
  for (const auto& row : shape(kEnums)) add_enum(row, logged.definition.native_prerequisites);
  std::string scratch;
  for (const auto& row : shape(kFills)) {
    if (const Column* column = table.schema.find_column(row.text(0)))
      logged.fills[column->name] = convert(conversion_for(column->type), row.text(1), scratch);
  }
  return logged;
} catch (const nlohmann::json::exception&) {
  throw MalformedBytes("a table's shape has a field of the wrong kind");
} catch (const std::logic_error&) {
  throw MalformedBytes("a table's shape lacks a part");
}

std::optional<std::string> find_unlogged_values(const ShapeRow& row, const SchemaChange& change) {
  const TableFacts& before = row.before->baseline.facts;
  const TableFacts& after = row.after->baseline.facts;
  if (auto how = find_lost_rows(before, after)) return how;
  if (row.notes.contains("filled") ||
      (row.notes.contains("stale") && after.leaves.size() > before.leaves.size()))
    return "a partition was attached with rows, which the log does not show";
  if (row.notes.contains("computed")) return "USING may have given its rows other values";
  if (row.notes.contains("missed")) {
    // Rows of the new shape may be ahead of this in the log.
    if (change.before->schema.columns != change.after->schema.columns)
      return "its columns changed while the DDL triggers did not fire";
    return find_divergence(before, after, true);
  }
  // Its files have changed since its last shape: by TRUNCATE, VACUUM FULL, or DDL that was missed.
  const bool has_new_files = std::ranges::any_of(before.leaves, [&](const auto& leaf) {
    return after.leaves.at(leaf.first).file != leaf.second.file;
  });
  if (has_new_files && !row.notes.contains("rewritten")) {
    if (auto how = find_divergence(before, after, true)) return how;
  }
  for (const Column& column : change.after->schema.columns) {
    if (change.origin_of(column) != nullptr) continue;
    const bool was_generated = std::ranges::any_of(before.columns, [&](const auto& earlier) {
      return earlier.second.number == static_cast<int>(column.id);
    });
    if (was_generated || row.notes.contains("rewritten"))
      return fmt::format("its new column {} got values that the log lacks", column.name);
  }
  return std::nullopt;
}

}  // namespace

std::vector<ShapeQuery> logged_shape_queries(const std::string& publication) {
  std::vector<ShapeQuery> queries = source_table_queries();
  std::ranges::move(definition_queries(), std::back_inserter(queries));
  queries.insert(queries.end(), {kFills, kEnums, facts_query(publication)});
  return queries;
}

ShapeRow read_shape_row(ByteReader& tuple) {
  enum { id, relation, before, after, notes, needed };
  if (tuple.byte() != 'N' || tuple.big_endian<uint16_t>() < needed)
    throw MalformedBytes("a row of the table of shapes lacks columns");
  std::array<std::string_view, needed> fields;
  for (std::string_view& field : fields) {
    if (tuple.byte() == 't') field = tuple.bytes(tuple.big_endian<uint32_t>());
  }
  ShapeRow row{std::strtoull(std::string(fields[relation]).c_str(), nullptr, 10)};
  row.notes = absl::StrSplit(std::string(fields[notes]), absl::ByAnyChar("{,}"), absl::SkipEmpty());
  for (const auto& [text, shape] :
       {std::pair{fields[before], &row.before}, {fields[after], &row.after}}) {
    if (!text.empty()) *shape = parse_shape(text, row.table);
  }
  return row;
}

std::optional<SchemaChange> change_in(const ShapeRow& row) {
  if (!row.after)
    return row.before ? std::optional(SchemaChange{row.before->definition}) : std::nullopt;
  if (!row.before) {
    SchemaChange change{.after = row.after->definition};
    if (!row.notes.contains("created") || row.notes.contains("filled"))
      change.unlogged = "it came with rows, which the log does not show";
    return change;
  }
  SchemaChange change = change_between(row.before->definition, row.after->definition);
  for (const Column& column : change.after->schema.columns) {
    const auto fill = row.after->fills.find(column.name);
    if (fill != row.after->fills.end() && change.origin_of(column) == nullptr)
      change.fills.insert(*fill);
  }
  change.unlogged = find_unlogged_values(row, change);
  if (change.changes_nothing()) return std::nullopt;
  return change;
}

void add_prerequisites(Connection& connection, TableDefinition& definition) {
  std::vector<NativeObject> later =
      read_prerequisites(connection, static_cast<Oid>(definition.schema.id));
  const bool has_nested_types = std::ranges::any_of(later, [](const NativeObject& object) {
    return object.kind == NativeObject::Kind::type && object.labels.empty();
  });
  std::vector<NativeObject>& objects = definition.native_prerequisites;
  for (NativeObject& object : later) {
    const bool is_listed = std::ranges::any_of(objects, [&](const NativeObject& other) {
      return other.kind == object.kind && other.name == object.name;
    });
    const bool is_for_later_column = (!object.labels.empty() && !has_nested_types) ||
                                     (!object.owning_column.empty() &&
                                      definition.native_column(object.owning_column) == nullptr);
    if (!is_listed && !is_for_later_column) objects.push_back(std::move(object));
  }
}

}  // namespace strait::postgresql
