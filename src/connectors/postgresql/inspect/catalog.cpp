#include "connectors/postgresql/inspect/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/postgresql/source/tables.h"

namespace strait::postgresql {
namespace {

constexpr const char* kDescribe = "read a table's definition";

constexpr const char* kViews = R"(
SELECT c.oid, nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'v' AND nspname <> 'information_schema' AND nspname !~ '^(pg_|_strait(_[0-9a-f]+)?$)')";

constexpr const char* kKeys = R"(
SELECT json_agg(attname ORDER BY place), bool_and(attnotnull), indimmediate
FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) place
JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place]
WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
GROUP BY indexrelid, indisprimary, indimmediate
ORDER BY indisprimary DESC, count(*), sum(CASE WHEN attlen > 0 THEN attlen ELSE 32 END),
         string_agg(attname, ',' ORDER BY place) COLLATE "C")";

constexpr const char* kParents = R"(
SELECT DISTINCT nspname, relname FROM pg_constraint
JOIN pg_class parent ON parent.oid = coalesce(pg_partition_root(confrelid)::oid, confrelid)
JOIN pg_namespace n ON n.oid = relnamespace
WHERE contype = 'f' AND conrelid = ANY {} ORDER BY 1, 2)";

/// Scales the last count to the present size. Without one, takes a column for twelve bytes.
constexpr const char* kSize = R"(
SELECT sum(pages)::bigint,
  sum(CASE WHEN relkind = 'f' THEN greatest(reltuples, 0)
           WHEN relpages > 0 AND reltuples > 0 THEN reltuples / relpages * pages
           ELSE pages * block / (28 + 12 * relnatts) END)::bigint,
  has_table_privilege($1::oid, 'SELECT') AND bool_and(relkind IN ('r', 'p', 'm'))
FROM pg_class, LATERAL (SELECT current_setting('block_size')::int) b (block),
     LATERAL (SELECT pg_relation_size(oid) / block) p (pages)
WHERE oid = ANY {})";

/// The columns that lead an index in their own order, and their collation: whether it sorts as
/// UTF-8 bytes do, and what it is. The catalog's names for a locale differ between versions.
constexpr const char* kOrderedColumns = R"(
SELECT attname,
  current_setting('server_encoding') = 'UTF8'
    AND (provider = 'b' OR provider = 'c' AND lower(locale) IN ('c', 'posix', 'c.utf-8', 'c.utf8')),
  CASE WHEN attcollation <> 0
       THEN concat_ws(' ', '', current_setting('server_encoding'), provider, locale, version) END
FROM pg_index
JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0] AND attcollation = indcollation[0]
JOIN pg_opclass class ON class.oid = indclass[0] AND opcdefault
JOIN pg_am method ON method.oid = opcmethod AND amname = 'btree'
LEFT JOIN LATERAL (
  SELECT collprovider::text, concat(collcollate, j ->> 'colliculocale', j ->> 'colllocale',
                                    j ->> 'collicurules'), collversion
  FROM pg_collation c, to_jsonb(c) j WHERE c.oid = attcollation AND collprovider <> 'd'
  UNION ALL
  SELECT coalesce(j ->> 'datlocprovider', 'c'),
         concat(coalesce(j ->> 'daticulocale', j ->> 'datlocale', datcollate::text),
                j ->> 'daticurules'), j ->> 'datcollversion'
  FROM pg_database d, to_jsonb(d) j WHERE datname = current_database() AND attcollation = 100
) rules (provider, locale, version) ON true
WHERE indrelid = $1 AND indisvalid AND indpred IS NULL)";

std::string order_name(const DeclaredType& type, bool bytewise, const std::string& collation) {
  switch (type.described.logical) {
    case LogicalType::integer: return "integer";
    case LogicalType::uuid:
    case LogicalType::binary: return "bytes";
    case LogicalType::text: return bytewise ? "bytes" : "postgresql text" + collation;
    default:
      // Each database has its own idea of how an enum or another type of its own sorts.
      if (type.is_enum || !type.portable_binary) return {};
      return "postgresql " + type.base_name + collation;
  }
}

Error vanished(const TableName& table, std::string cause) {
  return {"cannot read " + table.display(), std::move(cause), "run the same command again"};
}

void describe_columns(Connection& connection, KnownTable& table) {
  std::vector<InspectedColumn>& described = table.described.columns;
  for (const StoredColumn& column : table.columns) {
    described.push_back({.name = column.attribute.name,
                         .type = column.attribute.type.described,
                         .nullable = !column.attribute.not_null,
                         .generated = column.attribute.generated,
                         .constrained = column.constrained});
  }
  for (const auto& row :
       connection.query(kDescribe, kOrderedColumns, {std::to_string(table.relation.oid)})) {
    const auto found = std::ranges::find(described, row.text(0), &InspectedColumn::name);
    if (found == described.end()) continue;
    found->index_order =
        order_name(table.column(found->name).attribute.type, row.flag(1), row.text(2));
  }
}

}  // namespace

const StoredColumn& KnownTable::column(const std::string& name) const {
  const auto found = std::ranges::find_if(
      columns, [&](const StoredColumn& column) { return column.attribute.name == name; });
  if (found == columns.end()) throw vanished(relation.name, "it has no column " + name);
  return *found;
}

std::vector<ListedTable> list_relations(Connection& connection) {
  std::vector<ListedTable> listed;
  for (const TableEntry& table : list_tables(connection)) {
    listed.push_back({table.name, table.id, table.why_not_capturable.has_value()});
  }
  for (const auto& row : connection.query("list the views", kViews)) {
    listed.push_back({{row.text(1), row.text(2)}, row.oid(0), true});
  }
  std::ranges::sort(listed, {}, &ListedTable::name);
  return listed;
}

KnownTable read_known_table(Connection& connection, const TableName& name) {
  const auto relation = find_relation(connection, name);
  if (!relation) throw vanished(name, "it has been dropped or renamed");
  KnownTable table{*relation, read_stored_columns(connection, relation->oid), {.name = name}};
  describe_columns(connection, table);

  const Connection::Parameters oid{std::to_string(relation->oid)};
  for (const auto& row : connection.query(kDescribe, kKeys, oid)) {
    if (row.flag(1)) table.described.keys.push_back(row.strings(0));
    if (row.flag(2)) table.unique_sets.push_back(row.strings(0));
  }
  for (const auto& row : connection.query(kDescribe, fmt::format(kParents, kTableTree), oid)) {
    table.described.parents.push_back({row.text(0), row.text(1)});
  }
  const Result size = connection.query(kDescribe, fmt::format(kSize, kTableTree), oid);
  table.pages = static_cast<uint64_t>(size.front().integer(0));
  table.described.estimated_rows = static_cast<uint64_t>(size.front().integer(1));
  table.has_versions = size.front().flag(2);
  return table;
}

}  // namespace strait::postgresql
