#include "connectors/postgresql/source/definition.h"

#include <algorithm>

#include "connectors/postgresql/source/prerequisites.h"
#include "connectors/postgresql/source/tables.h"
#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

/// From version 18, NOT NULL can be declared without being true of older rows.
const ShapeQuery kColumns{"columns", R"(
SELECT concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod),
  ' COLLATE ' || nullif(attcollation, typcollation)::regcollation,
  CASE WHEN attnotnull AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = attrelid
    AND contype = 'n' AND conkey = ARRAY[attnum] AND NOT convalidated) THEN ' NOT NULL' END,
  (SELECT format(' GENERATED %s AS IDENTITY (START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s%s)',
     CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END,
     seqstart, seqincrement, seqmin, seqmax, seqcache, CASE WHEN seqcycle THEN ' CYCLE' END)
   FROM pg_depend JOIN pg_sequence ON seqrelid = objid
   WHERE classid = 'pg_class'::regclass AND refclassid = classid AND refobjid = attrelid
     AND refobjsubid = attnum AND deptype = 'i'),
  (SELECT format(' GENERATED ALWAYS AS (%s) %s', pg_get_expr(adbin, adrelid),
     CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END)
   FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum AND attgenerated <> ''))
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum)",
                          1};

const ShapeQuery kAlterations{"alterations", R"(
SELECT 'the default of column ' || attname,
  format('ALTER %I SET DEFAULT %s', attname, pg_get_expr(adbin, adrelid)), NULL::name,
  format('ALTER %I DROP DEFAULT', attname)
FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
WHERE adrelid = $1 AND attgenerated = ''
UNION ALL
SELECT 'check ' || conname, format('ADD CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)),
  CASE WHEN NOT convalidated THEN conname END, format('DROP CONSTRAINT IF EXISTS %I', conname)
FROM pg_constraint WHERE conrelid = $1 AND contype = 'c' ORDER BY 1)",
                              4};

const ShapeQuery kIndexes{"indexes", R"(
SELECT i.relname, indisprimary, indisunique OR indisexclusion, NOT indimmediate, k.oid IS NOT NULL,
  coalesce(pg_get_constraintdef(k.oid), substr(pg_get_indexdef(indexrelid), 1 + length(format(
    'CREATE %sINDEX %I ON %s%I.%I ', CASE WHEN indisunique THEN 'UNIQUE ' END, i.relname,
    CASE i.relkind WHEN 'I' THEN 'ONLY ' END, nspname, t.relname)))),
  (SELECT json_agg(attname ORDER BY place)
   FROM unnest(indkey[0:indnkeyatts - 1]) WITH ORDINALITY key (number, place)
   JOIN pg_attribute ON attrelid = indrelid AND attnum = number
   HAVING bool_and(attgenerated = '') AND amname IN ('btree', 'hash') AND NOT indisexclusion
     AND indpred IS NULL AND indexprs IS NULL)
FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_am am ON am.oid = i.relam
JOIN pg_class t ON t.oid = indrelid JOIN pg_namespace n ON n.oid = t.relnamespace
LEFT JOIN pg_constraint k ON conrelid = indrelid AND conindid = indexrelid AND contype IN ('p', 'u', 'x')
WHERE indrelid = $1 AND indisvalid ORDER BY indisprimary DESC, indexrelid)",
                          7};

/// A key over a PERIOD has another head, and is left out.
const ShapeQuery kForeignKeys{"foreign_keys", R"(
SELECT conname, names, nspname, relname, parent_names,
  ltrim(substr(pg_get_constraintdef(k.oid), 1 + length(head))), confdeltype, confupdtype
FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid JOIN pg_namespace n ON n.oid = relnamespace,
LATERAL (
  SELECT json_agg(own.attname ORDER BY place), json_agg(parent.attname ORDER BY place),
    format('FOREIGN KEY (%s) REFERENCES %s(%s)',
      string_agg(quote_ident(own.attname), ', ' ORDER BY place), confrelid::regclass,
      string_agg(quote_ident(parent.attname), ', ' ORDER BY place))
  FROM unnest(conkey, confkey) WITH ORDINALITY key (own_number, parent_number, place)
  JOIN pg_attribute own ON own.attrelid = conrelid AND own.attnum = own_number
  JOIN pg_attribute parent ON parent.attrelid = confrelid AND parent.attnum = parent_number
) columns (names, parent_names, head)
WHERE conrelid = $1 AND contype = 'f' AND conparentid = 0
  AND starts_with(pg_get_constraintdef(k.oid), head)
ORDER BY k.oid)",
                              8};

/// The density that ANALYZE last saw, else the running count, else a guess from the row's width.
constexpr const char* kEstimatedRows = R"(
SELECT sum(CASE
  WHEN reltuples > 0 AND relpages > 0
    THEN reltuples / relpages * bytes / current_setting('block_size')::int
  WHEN pg_stat_get_live_tuples(oid) > 0 THEN pg_stat_get_live_tuples(oid)
  ELSE bytes / (SELECT 28 + sum(CASE WHEN attlen > 0 THEN attlen ELSE 24 END)
                FROM pg_attribute WHERE attrelid = oid AND attnum > 0) END)::bigint
FROM pg_class, pg_relation_size(oid) bytes WHERE oid = ANY ($1::oid[]))";

IndexDefinition index_in(const ResultRow& row) {
  using Kind = IndexDefinition::Kind;
  return {.name = row.text(0),
          .kind = row.flag(1)   ? Kind::primary_key
                  : row.flag(2) ? Kind::unique
                                : Kind::plain,
          .columns = row.strings(6),
          .deferrable = row.flag(3),
          .native_is_constraint = row.flag(4),
          .native = row.text(5)};
}

ReferentialAction action_named(const std::string& letter) {
  if (letter == "c") return ReferentialAction::cascade;
  return letter == "n" ? ReferentialAction::set_null : ReferentialAction::none;
}

uint64_t estimate_rows(Connection& connection, const SourceTable& table) {
  std::vector<Oid> leaves(table.leaves.size());
  std::ranges::transform(table.leaves, leaves.begin(), &Leaf::oid);
  return connection.query_catalog("estimate a table's size", kEstimatedRows, {number_array(leaves)})
      .front()
      .integer(0);
}

}  // namespace

std::vector<ShapeQuery> definition_queries() {
  return {kColumns, kAlterations, kIndexes, kForeignKeys};
}

TableDefinition describe_table(Connection& connection, TableId table) {
  const Shape shape = live_shape(connection, table);
  const SourceTable source = source_table_in(shape, table);
  TableDefinition definition = definition_in(shape, source);
  // The server gives no text for an index that was dropped under the query.
  if (std::ranges::any_of(definition.indexes, &std::string::empty, &IndexDefinition::native)) {
    throw Error("cannot read the definition of " + source.schema.name.display(),
                "its indexes have just changed", "run the same command again", Retry::automatic);
  }
  definition.native_prerequisites = read_prerequisites(connection, static_cast<Oid>(table));
  definition.estimated_rows = estimate_rows(connection, source);
  return definition;
}

TableDefinition definition_in(const Shape& shape, const SourceTable& table) {
  TableDefinition definition{.schema = table.schema, .dialect = kDialect};
  const Result declarations = shape(kColumns);
  if (declarations.size() != std::ssize(table.attributes)) {
    throw Error("cannot read the definition of " + table.schema.name.display(),
                "its columns have just changed", "run the same command again", Retry::automatic);
  }
  for (const auto& row : declarations) {
    const Attribute& attribute = table.attributes[definition.native_columns.size()];
    if (attribute.generated) definition.generated_columns.push_back(attribute.name);
    definition.native_columns.push_back({attribute.name, row.text(0)});
  }
  for (const auto& row : shape(kAlterations)) {
    definition.native_alterations.push_back({row.text(0), row.text(1), {}, row.text(3)});
    if (!row.is_null(2)) definition.native_alterations.back().late_check = row.text(2);
  }
  for (const auto& row : shape(kIndexes)) definition.indexes.push_back(index_in(row));
  for (const auto& row : shape(kForeignKeys)) {
    definition.foreign_keys.push_back({row.text(0),
                                       row.strings(1),
                                       {row.text(2), row.text(3)},
                                       row.strings(4),
                                       row.text(5),
                                       action_named(row.text(6)),
                                       action_named(row.text(7))});
  }
  return definition;
}

}  // namespace strait::postgresql
