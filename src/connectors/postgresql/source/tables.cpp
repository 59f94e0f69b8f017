#include "connectors/postgresql/source/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace strait::postgresql {
namespace {

constexpr const char* kTables = R"(
SELECT c.oid, nspname, relname, CASE
    WHEN relkind = 'm' THEN 'it is a materialized view, whose refreshes are not logged as rows'
    WHEN relkind = 'f' THEN 'it is a foreign table, whose rows are elsewhere'
    WHEN relpersistence = 'u' THEN 'it is unlogged'
    WHEN relkind = 'p' AND EXISTS (
      SELECT FROM pg_partition_tree(c.oid) JOIN pg_class leaf ON leaf.oid = relid
      WHERE isleaf AND (leaf.relkind = 'f' OR leaf.relpersistence = 'u'))
      THEN 'one of its partitions is unlogged or foreign'
    WHEN NOT EXISTS (SELECT FROM pg_attribute
      WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '')
      THEN 'it has no columns that take values' END
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'm', 'f') AND NOT relispartition
  AND nspname <> 'information_schema' AND nspname !~ '^(pg_|_strait(_[0-9a-f]+)?$)'
  AND NOT EXISTS (SELECT FROM pg_depend
                  WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
ORDER BY nspname, relname)";

/// The table first, then its leaves.
const ShapeQuery kMembers{"members", R"(
SELECT c.oid, nspname, relname, relkind = 'p', relreplident
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid = ANY ($1::oid || ARRAY(SELECT relid::oid FROM pg_partition_tree($1::oid) WHERE isleaf))
ORDER BY c.oid <> $1::oid, c.oid)",
                          5};

/// The indexes that could serve as a replica identity, best first.
const ShapeQuery kKeys{"keys", R"(
SELECT indrelid, indisprimary, indisreplident, json_agg(attname ORDER BY attnum)
FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])
WHERE indrelid = ANY ($1::oid || ARRAY(SELECT relid::oid FROM pg_partition_tree($1::oid)))
  AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL
GROUP BY indexrelid, indrelid, indisprimary, indisreplident
HAVING bool_and(attnotnull AND attgenerated = '')
ORDER BY indisprimary DESC, indexrelid)",
                       4};

ShapeQuery attributes_query() { return {"attributes", attributes_sql(), kAttributeFields}; }

using Names = std::vector<std::string>;

struct Keys {
  Names best;
  Names primary;
  Names chosen;  ///< By REPLICA IDENTITY USING INDEX.

  [[nodiscard]] Names logged_under(char identity) const {
    return identity == 'd' ? primary : identity == 'i' ? chosen : Names();
  }
};

std::map<Oid, Keys> read_keys(const Shape& shape) {
  std::map<Oid, Keys> keys;
  for (const auto& row : shape(kKeys)) {
    Keys& of_table = keys[row.oid(0)];
    const Names columns = row.strings(3);
    if (of_table.best.empty()) of_table.best = columns;
    if (row.flag(1)) of_table.primary = columns;
    if (row.flag(2)) of_table.chosen = columns;
  }
  return keys;
}

bool contains(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

std::vector<TableEntry> list_tables(Connection& connection) {
  std::vector<TableEntry> tables;
  for (const auto& row : connection.query("list the tables", kTables)) {
    tables.push_back({row.oid(0), {row.text(1), row.text(2)}});
    if (!row.is_null(3)) tables.back().why_not_capturable = row.text(3);
  }
  return tables;
}

std::vector<ShapeQuery> source_table_queries() { return {kMembers, kKeys, attributes_query()}; }

SourceTable read_source_table(Connection& connection, TableId table) {
  return source_table_in(live_shape(connection, table), table);
}

bool has_table(const Shape& shape) { return !shape(kMembers).empty(); }

SourceTable source_table_in(const Shape& shape, TableId id) {
  const Result members = shape(kMembers);
  SourceTable table{.attributes = attributes_in(shape(attributes_query()))};
  if (members.empty()) {
    throw Error(fmt::format("cannot read table {} on the source", id), "it has just been dropped",
                "run the same command again", Retry::automatic);
  }
  const ResultRow root = members.front();
  table.partitioned = root.flag(3);
  table.schema.id = id;
  table.schema.name = {root.text(1), root.text(2)};

  std::map<Oid, Keys> keys = read_keys(shape);
  const Keys& root_keys = keys[root.oid(0)];
  table.has_primary_key = !root_keys.primary.empty();
  Names key = table.partitioned ? Names() : root_keys.logged_under(root.text(4)[0]);
  table.schema.whole_old_rows = key.empty() && !root_keys.best.empty() && !table.partitioned;
  if (key.empty()) key = root_keys.best;

  for (const Attribute& attribute : table.attributes) {
    if (attribute.generated) continue;
    if (contains(key, attribute.name)) {
      table.schema.key.push_back(static_cast<ColumnIndex>(table.schema.columns.size()));
    }
    table.schema.columns.push_back({static_cast<uint32_t>(attribute.number), attribute.name,
                                    attribute.type.described, !attribute.not_null});
  }
  for (const auto& row : members) {
    if (row.flag(3)) continue;
    const char identity = row.text(4)[0];
    const Names logged = keys[row.oid(0)].logged_under(identity);
    const bool logs_key = !key.empty() && std::ranges::all_of(key, [&](const auto& n) {
      return contains(logged, n);
    });
    table.leaves.push_back(
        {row.oid(0), {row.text(1), row.text(2)}, identity, identity != 'f' && !logs_key});
  }
  return table;
}

bool has_virtual_column(Connection& connection, Oid relation) {
  return connection.server_version() >= 180000 &&
         !connection
              .query("read a table's columns",
                     "SELECT FROM pg_attribute WHERE attrelid = $1 AND attgenerated = 'v'",
                     {std::to_string(relation)})
              .empty();
}

}  // namespace strait::postgresql
