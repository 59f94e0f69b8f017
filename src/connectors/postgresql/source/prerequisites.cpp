#include "connectors/postgresql/source/prerequisites.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

using Kind = NativeObject::Kind;

/// What the objects in `parts` refer to, and whether they cannot do without it. An extension stands
/// in for its members. Users' objects are numbered from 16384.
constexpr const char* kReferences = R"(
SELECT CASE WHEN e.refobjid IS NULL THEN d.refclassid ELSE e.refclassid END::regclass::text,
       coalesce(e.refobjid, d.refobjid), bool_or(required AND (NOT is_type
         OR d.refclassid IN ('pg_type'::regclass, 'pg_collation'::regclass)))
FROM ({}) parts (catalog, oid, required, is_type)
JOIN pg_depend d ON d.classid = catalog AND d.objid = parts.oid
LEFT JOIN pg_depend e ON e.classid = d.refclassid AND e.objid = d.refobjid AND e.deptype = 'e'
WHERE (d.refobjid >= 16384 OR d.refclassid = 'pg_collation'::regclass)
  AND d.refclassid NOT IN ('pg_namespace'::regclass, 'pg_constraint'::regclass)
  AND d.refobjid <> $1
GROUP BY 1, 2 ORDER BY 2)";

constexpr const char* kPartsOfTable = R"(
SELECT 'pg_class'::regclass, $1::oid, true, false
UNION ALL SELECT 'pg_attrdef', d.oid, attgenerated <> '', false
  FROM pg_attrdef d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = $1
UNION ALL SELECT 'pg_constraint', oid, contype = 'x', false
  FROM pg_constraint WHERE conrelid = $1 AND contype IN ('c', 'x')
UNION ALL SELECT 'pg_class', indexrelid, indisunique OR indisexclusion, false
  FROM pg_index WHERE indrelid = $1 AND indisvalid)";

constexpr const char* kPartsOfType = R"(
SELECT 'pg_type'::regclass, oid, true, true FROM pg_type
  WHERE oid = $1 AND (typtype <> 'b' OR typelem <> 0)
UNION ALL SELECT 'pg_class', oid, true, true FROM pg_class WHERE reltype = $1 AND relkind = 'c'
UNION ALL SELECT 'pg_constraint', oid, false, true
  FROM pg_constraint WHERE contypid = $1 AND convalidated)";

constexpr const char* kPartsOfExtension = "SELECT 'pg_extension'::regclass, $1::oid, true, false";

// Each of these gives the schema's name, the object's name, and what follows the name in CREATE.

/// Arrays and multiranges come with their element and their range.
constexpr const char* kType = R"(
SELECT nspname, typname, CASE
  WHEN typtype = 'e' THEN format('AS ENUM (%s)', (
    SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
    FROM pg_enum WHERE enumtypid = t.oid))
  WHEN typtype = 'd' THEN concat('AS ', format_type(typbasetype, typtypmod),
    (SELECT ' COLLATE ' || t.typcollation::regcollation FROM pg_type base
     WHERE base.oid = t.typbasetype AND base.typcollation <> t.typcollation),
    CASE WHEN typnotnull THEN ' NOT NULL' END)
  WHEN relkind = 'c' THEN format('AS (%s)', (
    SELECT string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod),
      ' COLLATE ' || nullif(attcollation, field.typcollation)::regcollation), ', ' ORDER BY attnum)
    FROM pg_attribute JOIN pg_type field ON field.oid = atttypid
    WHERE attrelid = t.typrelid AND NOT attisdropped))
  WHEN typtype = 'r' THEN (
    SELECT concat('AS RANGE (SUBTYPE = ', rngsubtype::regtype,
      ', MULTIRANGE_TYPE_NAME = ', rngmultitypid::regtype,
      ', COLLATION = ' || nullif(rngcollation, 0)::regcollation,
      CASE WHEN rngsubdiff::oid BETWEEN 1 AND 16383 THEN ', SUBTYPE_DIFF = ' || rngsubdiff END,
      CASE WHEN NOT opcdefault THEN ', SUBTYPE_OPCLASS = ' || quote_ident(opcname) END, ')')
    FROM pg_range JOIN pg_opclass o ON o.oid = rngsubopc
    WHERE rngtypid = t.oid AND rngcanonical = 0) END,
  typtype = 'd', relkind <> 'c',
  (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid)
FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace LEFT JOIN pg_class c ON c.oid = typrelid
WHERE t.oid = $1 AND typtype <> 'm' AND NOT (typtype = 'b' AND typcategory = 'A'))";

/// The columns for ICU have other names, or are missing, from version to version.
constexpr const char* kCollation = R"(
SELECT nspname, collname, CASE WHEN c.oid >= 16384 THEN concat('(PROVIDER = ', CASE collprovider
    WHEN 'c' THEN format('libc, LC_COLLATE = %L, LC_CTYPE = %L', collcollate, collctype)
    ELSE format('%s, LOCALE = %L', CASE collprovider WHEN 'i' THEN 'icu' ELSE 'builtin' END,
                coalesce(j->>'colllocale', j->>'colliculocale', j->>'collcollate')) END,
  ', RULES = ' || quote_literal(j->>'collicurules'),
  ', DETERMINISTIC = ', collisdeterministic::text, ')') END
FROM pg_collation c JOIN pg_namespace n ON n.oid = collnamespace, to_jsonb(c) j WHERE c.oid = $1)";

constexpr const char* kSequence = R"(
SELECT nspname, relname,
  format('AS %s START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s%s', seqtypid::regtype,
    seqstart, seqincrement, seqmin, seqmax, seqcache, CASE WHEN seqcycle THEN ' CYCLE' END),
  (SELECT attname FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
   WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'a' AND refobjid = $2)
FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid = $1)";

constexpr const char* kFunction = R"(
SELECT nspname, proname, NULL FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
WHERE p.oid = $1)";

constexpr const char* kExtension = R"(
SELECT nspname, extname FROM pg_extension e JOIN pg_namespace n ON n.oid = extnamespace
WHERE e.oid = $1)";

/// Stored values may break a check that was never validated, and the target would refuse them.
constexpr const char* kDomainAlterations = R"(
SELECT 'the default', 'SET DEFAULT ' || pg_get_expr(typdefaultbin, 0)
FROM pg_type WHERE oid = $1 AND typdefaultbin IS NOT NULL
UNION ALL
SELECT 'check ' || conname, format('ADD CONSTRAINT %I %s', conname, pg_get_constraintdef(oid))
FROM pg_constraint WHERE contypid = $1 AND contype = 'c' AND convalidated)";

/// Walks pg_depend, depth first.
class Walk {
 public:
  Walk(Connection& connection, Oid table) : connection_(connection), table_(table) {}

  std::vector<NativeObject> run() {
    visit_references(kPartsOfTable, table_, true);
    return std::move(objects_);
  }

 private:
  Result read(const std::string& sql, Oid oid) {
    return connection_.query_catalog("read what a table depends on", sql, {std::to_string(oid)});
  }

  void visit_references(const char* parts, Oid oid, bool required) {
    for (const auto& row : read(fmt::format(kReferences, parts), oid)) {
      visit(row.text(0), row.oid(1), required && row.flag(2));
    }
  }

  void visit(const std::string& catalog, Oid oid, bool required) {
    const auto [seen, is_new] = seen_as_required_.try_emplace({catalog, oid}, required);
    if (!is_new && (seen->second || !required)) return;
    seen->second = required;

    if (catalog == "pg_type") {
      visit_references(kPartsOfType, oid, required);
      add_type(oid, required);
    } else if (catalog == "pg_extension") {
      visit_references(kPartsOfExtension, oid, required);
      add_extension(oid, required);
    } else if (catalog == "pg_class") {
      add_sequence(oid, required);
    } else if (catalog == "pg_collation") {
      for (const auto& row : read(kCollation, oid)) {
        add(in_schema(Kind::collation, "COLLATION", row, required));
      }
    } else if (catalog == "pg_proc") {
      for (const auto& row : read(kFunction, oid)) {
        add(in_schema(Kind::function, "FUNCTION", row, required));
      }
    }
  }

  void add_type(Oid oid, bool required) {
    for (const auto& row : read(kType, oid)) {
      const bool is_domain = row.flag(3);
      // A table's row type arrives with that table, if it is replicated.
      const bool is_row_type = row.flag(4);
      NativeObject type =
          in_schema(Kind::type, is_domain ? "DOMAIN" : "TYPE", row, required && !is_row_type);
      type.labels = row.strings(5);
      if (is_domain) {
        for (const auto& part : read(kDomainAlterations, oid)) {
          type.alterations.push_back({part.text(0), part.text(1)});
        }
      }
      add(std::move(type));
    }
  }

  void add_sequence(Oid oid, bool required) {
    for (const auto& row : connection_.query("read a sequence", kSequence,
                                             {std::to_string(oid), std::to_string(table_)})) {
      NativeObject sequence = in_schema(Kind::sequence, "SEQUENCE", row, required);
      sequence.owning_column = row.text(3);
      add(std::move(sequence));
    }
  }

  void add_extension(Oid oid, bool required) {
    for (const auto& row : read(kExtension, oid)) {
      std::string statement = "CREATE EXTENSION " + quote(row.text(1));
      if (row.text(0) != connection_.default_schema()) {
        add_schema(row.text(0), required);
        statement += " SCHEMA " + quote(row.text(0));
      }
      add({Kind::extension, {"", row.text(1)}, statement, required});
    }
  }

  void add_schema(const std::string& name, bool required) {
    add({Kind::schema, {"", name}, "CREATE SCHEMA " + quote(name), required});
  }

  NativeObject in_schema(Kind kind, const char* keyword, const ResultRow& row, bool required) {
    NativeObject object{.kind = kind, .name = {row.text(0), row.text(1)}, .required = required};
    const bool in_default = object.name.schema == connection_.default_schema();
    if (!row.is_null(2)) {
      if (!in_default) add_schema(object.name.schema, required);
      object.statement =
          fmt::format("CREATE {} {} {}", keyword,
                      in_default ? quote(object.name.name) : quote(object.name), row.text(2));
    }
    if (in_default) object.name.schema.clear();
    return object;
  }

  void add(NativeObject object) {
    const auto known = std::ranges::find_if(objects_, [&](const NativeObject& other) {
      return other.kind == object.kind && other.name == object.name;
    });
    if (known == objects_.end()) {
      objects_.push_back(std::move(object));
    } else if (object.required) {
      known->required = true;
    }
  }

  Connection& connection_;
  Oid table_;
  std::map<std::pair<std::string, Oid>, bool> seen_as_required_;
  std::vector<NativeObject> objects_;
};

}  // namespace

std::vector<NativeObject> read_prerequisites(Connection& connection, Oid table) {
  return Walk(connection, table).run();
}

}  // namespace strait::postgresql
