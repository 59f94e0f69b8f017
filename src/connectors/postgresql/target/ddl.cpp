#include "connectors/postgresql/target/ddl.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/postgresql/sql.h"
#include "connectors/postgresql/target/definer.h"
#include "connectors/postgresql/target/prerequisites.h"

namespace strait::postgresql {
namespace {

/// An advisory lock: "strait" in ASCII.
constexpr const char* kOneCreatorAtATime = "SELECT pg_advisory_xact_lock(x'737472616974'::bigint)";

bool table_exists(Definer& definer, const TableName& table) {
  return !definer
              .query(R"(SELECT FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
                        WHERE nspname = $1 AND relname = $2 AND relkind IN ('r', 'p'))",
                     {table.schema, table.name})
              .empty();
}

std::string column_declarations(const Definer& definer, const TablePlan& plan) {
  std::vector<std::string> columns;
  columns.reserve(plan.definition.native_columns.size());
  for (const NativeColumn& column : plan.definition.native_columns)
    columns.push_back(definer.declaration(column));
  return fmt::format("{}", fmt::join(columns, ", "));
}

/// The rows of a reload may break these too. build_indexes puts them back.
void drop_late_checks(Definer& definer, const TablePlan& plan) {
  for (const NativeAlteration& alteration : plan.definition.native_alterations) {
    if (!alteration.late_check) continue;
    definer.query(definer.altering("DROP CONSTRAINT IF EXISTS " + quote(*alteration.late_check)));
  }
}

std::string passive_options(std::string_view options) {
  if (options.ends_with("NOT ENFORCED")) return std::string(options);
  return fmt::format("{}DEFERRABLE INITIALLY DEFERRED{}",
                     options.starts_with("MATCH FULL") ? "MATCH FULL " : "",
                     options.ends_with("NOT VALID") ? " NOT VALID" : "");
}

std::string adding(const ForeignKey& key, std::string_view options) {
  return fmt::format("ADD CONSTRAINT {} FOREIGN KEY {} REFERENCES {} {} {}", quote(key.name),
                     column_list(key.columns), quote(key.parent), column_list(key.parent_columns),
                     options);
}

}  // namespace

void create_table(Connection& connection, const TablePlan& plan) {
  ensure(plan.definition.dialect == "postgresql", "a table comes with PostgreSQL's definition");
  const std::string what = "table " + plan.target.display();
  Definer definer(connection, plan);
  definer.transaction(kOneCreatorAtATime, [&] {
    if (table_exists(definer, plan.target)) return drop_late_checks(definer, plan);
    definer.extend_enums();
    for (const Finding& finding : check_creation(connection, plan)) {
      if (finding.severity == Finding::Severity::problem) {
        throw Error("cannot create " + what, finding.message, finding.remedy);
      }
    }
    const std::string ownerships = definer.create_prerequisites();
    definer.require(what, fmt::format("CREATE TABLE {} ({}); {}", quote(plan.target),
                                      column_declarations(definer, plan), ownerships));
    for (const NativeAlteration& alteration : plan.definition.native_alterations) {
      if (!alteration.late_check) definer.alter_table(alteration);
    }
  });
}

void build_indexes(Connection& connection, const TablePlan& plan) {
  Definer definer(connection, plan);
  for (const IndexDefinition& index : plan.definition.indexes) {
    definer.with_table_locked([&] { definer.build_index(index); });
  }
  for (const NativeAlteration& alteration : plan.definition.native_alterations) {
    if (!alteration.late_check) continue;
    definer.with_table_locked([&] {
      if (definer.has_constraint(*alteration.late_check)) return;
      definer.alter_table(alteration);
    });
  }
}

void add_foreign_keys(Connection& connection, const TablePlan& plan,
                      std::span<const ForeignKey> keys, bool replica_role) {
  Definer definer(connection, plan);
  for (const ForeignKey& key : keys) {
    const std::string clause =
        adding(key, replica_role ? key.native_options : passive_options(key.native_options));
    const Result found = definer.query(
        "SELECT convalidated FROM pg_constraint WHERE conrelid = $1::regclass AND conname = $2",
        {quote(plan.target), key.name});
    if (!found.empty() && (found.front().flag(0) || key.native_options.ends_with("NOT VALID") ||
                           key.native_options.ends_with("NOT ENFORCED")))
      continue;
    definer.with_table_locked([&] {
      if (definer.has_constraint(key.name)) {
        definer.query(definer.altering("VALIDATE CONSTRAINT " + quote(key.name)));
        return;
      }
      connection.query("add " + definer.of_table("foreign key " + key.name),
                       definer.altering(clause));
    });
  }
}

void replace_foreign_keys(Connection& connection, const TablePlan& plan,
                          std::span<const ForeignKey> keys) {
  Definer definer(connection, plan);
  for (const ForeignKey& key : keys) {
    definer.with_table_locked([&] {
      connection.query(
          "add " + definer.of_table("foreign key " + key.name),
          definer.altering(fmt::format("DROP CONSTRAINT IF EXISTS {}, {}", quote(key.name),
                                       adding(key, key.native_options))));
    });
  }
}

}  // namespace strait::postgresql
