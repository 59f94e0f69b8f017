#include "connectors/postgresql/target/catalog.h"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

constexpr const char* kDescribe = "read a table's definition";

constexpr const char* kRelation = R"(
SELECT c.oid, relkind FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = $1 AND relname = $2)";

/// A row for each key column of each index, those of the best keys first.
constexpr const char* kIndexedColumns = R"(
SELECT attname, indisunique OR indisexclusion, coalesce(collisdeterministic, true),
  (SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname)
   FROM pg_opclass class
   JOIN pg_am method ON method.oid = opcmethod AND amname = 'btree'
   JOIN pg_amop ON (amopfamily, amoplefttype, amoprighttype, amopstrategy)
                 = (opcfamily, opcintype, opcintype, 3)
   JOIN pg_operator operator ON operator.oid = amopopr
   WHERE class.oid = indclass[place]),
  CASE WHEN c.oid <> attcollation THEN format(' COLLATE %s.%I', collnamespace::regnamespace, collname) END
FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) place
JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place]
LEFT JOIN pg_collation c ON c.oid = indcollation[place]
WHERE indrelid = ANY {}
ORDER BY indisprimary DESC, (indisunique AND indpred IS NULL) DESC, indnkeyatts, indexrelid)";

/// The columns that the expressions and conditions of unique indexes read.
constexpr const char* kColumnsInExpressions = R"(
SELECT attname FROM pg_index
JOIN pg_depend ON (classid, objid, refclassid, refobjid)
                = ('pg_class'::regclass, indexrelid, 'pg_class'::regclass, indrelid)
JOIN pg_attribute ON attrelid = indrelid AND attnum = refobjsubid
WHERE indrelid = ANY {} AND (indisunique OR indisexclusion)
  AND (indexprs IS NOT NULL OR indpred IS NOT NULL))";

constexpr const char* kUniqueKeys = R"(
SELECT json_agg(attname ORDER BY attnum)
FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])
WHERE indrelid = $1 AND indisunique AND indimmediate AND indisvalid
  AND indpred IS NULL AND indexprs IS NULL
GROUP BY indexrelid ORDER BY indexrelid)";

/// The triggers behind keys name an index, and users' triggers do not. tgisinternal cannot tell
/// them apart: version 14 sets it on a partition's copy of a user's trigger.
constexpr const char* kTriggersAndChecks = R"(
SELECT EXISTS (SELECT FROM pg_trigger
               WHERE tgrelid = ANY {0} AND tgconstrindid = 0 AND tgenabled = ANY ($2::"char"[]))
    OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = $1 AND ev_enabled = ANY ($2::"char"[])),
  EXISTS (SELECT FROM pg_class WHERE oid = $1 AND (relchecks > 0 OR relkind = 'p' OR relispartition)))";

/// Triggers enforce a foreign key. Those of a deferrable key wait for the commit, unless they carry
/// out an action such as RESTRICT.
constexpr const char* kCheckedKeys = R"(
SELECT nspname, relname, conrelid = ANY {0}, confrelid = ANY {0}, bool_or(NOT tgdeferrable)
FROM pg_constraint key
JOIN pg_trigger ON tgconstraint = key.oid AND tgenabled = ANY ($2::"char"[])
JOIN pg_class parent ON parent.oid = coalesce(pg_partition_root(confrelid)::oid, confrelid)
JOIN pg_namespace n ON n.oid = relnamespace
WHERE key.oid = ANY (ARRAY(SELECT tgconstraint FROM pg_trigger WHERE tgrelid = ANY {0}))
  AND contype = 'f'
GROUP BY 1, 2, 3, 4 ORDER BY 1, 2)";

bool has_exact_equality(const Attribute& attribute) {
  const DeclaredType& type = attribute.type;
  switch (type.described.logical) {
    case LogicalType::float32:
    case LogicalType::float64:
    case LogicalType::json: return false;
    case LogicalType::decimal: return type.described.scale.has_value();
    case LogicalType::other:
      return type.is_enum || type.base_name == "inet" || type.base_name == "cidr" ||
             type.base_name == "macaddr" || type.base_name == "oid";
    default: return attribute.deterministic_collation;
  }
}

bool has_builtin_equality(const Attribute& attribute) {
  const DeclaredType& type = attribute.type;
  return has_exact_equality(attribute) ||
         (type.described.logical != LogicalType::other && type.base_oid != kJson);
}

template <typename Columns>
auto* find_column(Columns& columns, const std::string& name) {
  const auto found = std::ranges::find_if(
      columns, [&](const StoredColumn& column) { return column.attribute.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

void note_indexes(Connection& connection, Oid table, std::vector<StoredColumn>& columns) {
  const Connection::Parameters oid{std::to_string(table)};
  for (const auto& row :
       connection.query_catalog(kDescribe, fmt::format(kIndexedColumns, kTableTree), oid)) {
    StoredColumn* column = find_column(columns, row.text(0));
    if (column == nullptr) continue;
    column->indexed = true;
    column->constrained |= row.flag(1);
    if (row.flag(1) && !row.flag(2)) column->exact_equality = false;
    if (column->equals.empty() && !row.is_null(3)) {
      column->equals = row.text(3);
      column->collate = row.text(4);
      column->exact_equality &= row.flag(2);
    }
  }
  for (const auto& row :
       connection.query_catalog(kDescribe, fmt::format(kColumnsInExpressions, kTableTree), oid)) {
    if (StoredColumn* column = find_column(columns, row.text(0))) column->constrained = true;
  }
}

}  // namespace

std::string Relation::own_rows() const { return (kind == 'p' ? "" : "ONLY ") + quote(name); }

std::optional<Relation> find_relation(Connection& connection, const TableName& name) {
  const Result found =
      connection.query_catalog("look for a table", kRelation, {name.schema, name.name});
  if (found.empty()) return std::nullopt;
  return Relation{found.front().oid(0), name, found.front().text(1)[0]};
}

Relation require_table(Connection& connection, const TableName& name) {
  const auto relation = find_relation(connection, name);
  if (!relation || !relation->is_table()) {
    throw Error(fmt::format("cannot write to {}", name.display()),
                "the table is no longer on the target",
                "restore it, or run the same command with --reload and its name");
  }
  return *relation;
}

std::vector<StoredColumn> read_stored_columns(Connection& connection, Oid table) {
  std::vector<StoredColumn> columns;
  for (const Attribute& attribute : read_attributes(connection, table)) {
    columns.push_back({.attribute = attribute, .exact_equality = has_exact_equality(attribute)});
  }
  note_indexes(connection, table, columns);
  // Any column may feed a generated one.
  const bool constrains_all = std::ranges::any_of(
      columns, [](const StoredColumn& c) { return c.constrained && c.attribute.generated; });
  for (StoredColumn& column : columns) {
    column.constrained |= constrains_all;
    if (column.equals.empty() && has_builtin_equality(column.attribute)) {
      column.equals = "OPERATOR(pg_catalog.=)";
    }
  }
  return columns;
}

std::vector<StoredColumn> bound_columns(const std::vector<StoredColumn>& stored,
                                        const TableBinding& binding) {
  std::vector<StoredColumn> bound;
  for (size_t i = 0; i < binding.target_index.size(); ++i) {
    const TargetColumn& wanted = binding.target_column(i);
    const StoredColumn* found = find_column(stored, wanted.name);
    if (found == nullptr || found->attribute.type.described != wanted.type) {
      throw Error(fmt::format("cannot write to {} on the target", binding.target.name.display()),
                  fmt::format("its column {} has just been changed", wanted.name),
                  "run the same command again", Retry::automatic);
    }
    bound.push_back(*found);
  }
  return bound;
}

TargetTable describe_table(Connection& connection, const Relation& table,
                           const std::vector<StoredColumn>& columns, bool replica_role) {
  TargetTable described{.name = table.name};
  for (const StoredColumn& column : columns) {
    const Attribute& attribute = column.attribute;
    described.checks_rows |= attribute.generated || attribute.type.oid != attribute.type.base_oid;
    described.columns.push_back({.name = attribute.name,
                                 .type = attribute.type.described,
                                 .nullable = !attribute.not_null,
                                 .has_default = attribute.has_default,
                                 .generated = attribute.generated,
                                 .exact_equality = column.exact_equality,
                                 .constrained = column.constrained});
  }
  const std::string oid = std::to_string(table.oid);
  for (const auto& row : connection.query_catalog(kDescribe, kUniqueKeys, {oid})) {
    described.unique_keys.push_back(row.strings(0));
  }
  const Connection::Parameters firing{oid, firing_modes(replica_role)};
  const Result reactions =
      connection.query_catalog(kDescribe, fmt::format(kTriggersAndChecks, kTableTree), firing);
  described.fires_triggers = reactions.front().flag(0);
  described.checks_rows |= reactions.front().flag(1);
  for (const auto& row :
       connection.query_catalog(kDescribe, fmt::format(kCheckedKeys, kTableTree), firing)) {
    const TableName parent{row.text(0), row.text(1)};
    const bool is_child = row.flag(2);
    const bool is_parent = row.flag(3);
    const bool at_each_write = row.flag(4);
    if (is_child) described.checked_parents.push_back(parent);
    if (is_child && at_each_write) described.enforced_parents.push_back(parent);
    described.has_enforced_children |= is_parent && at_each_write;
  }
  return described;
}

}  // namespace strait::postgresql
