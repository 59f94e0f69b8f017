#include "connectors/postgresql/target/ddl.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "connectors/postgresql/sql.h"
#include "connectors/postgresql/target/prerequisites.h"

namespace strait::postgresql {
namespace {

/// An advisory lock: "strait" in ASCII.
constexpr const char* kOneCreatorAtATime = "SELECT pg_advisory_xact_lock(x'737472616974'::bigint)";

constexpr const char* kRaiseSortMemory = R"(
SELECT set_config(name, greatest(setting::int, 256 * 1024)::text, true)
FROM pg_settings WHERE name = 'maintenance_work_mem')";

/// The statement names something, or uses syntax, that this server does not have.
bool is_unknown_here(const ServerError& error) {
  const std::string& state = error.sqlstate();
  return state.starts_with("42") || state == "0A000" || state == "3F000" || state == "22023" ||
         state == "58P01";
}

/// One transaction that defines part of a table.
class Definer {
 public:
  Definer(Connection& connection, const TablePlan& plan)
      : connection_(connection), plan_(plan), action_("define table " + plan.target.display()) {}

  /// `lock` makes `body` see whatever the session of a killed process was still doing.
  template <typename Body>
  void transaction(const std::string& lock, Body body) {
    try {
      query("BEGIN; " + lock);
      body();
      query("COMMIT");
    } catch (const Error& error) {
      if (!error.is_transient()) query("ROLLBACK");
      throw;
    }
  }

  template <typename Body>
  void with_table_locked(Body body) {
    transaction(fmt::format("LOCK ONLY {} IN SHARE ROW EXCLUSIVE MODE", quote(plan_.target)), body);
  }

  Result query(const std::string& sql, const Connection::Parameters& parameters = {}) {
    return connection_.query(action_, sql, parameters);
  }

  void require(const std::string& what, const std::string& statement) {
    try {
      connection_.query("create " + what, statement);
    } catch (const ServerError& error) {
      if (!is_unknown_here(error)) throw;
      throw Error(error.failure(), error.cause(),
                  fmt::format("create it, or what it needs, on the target and run the same command "
                              "again; or leave the table out with --exclude {}",
                              plan_.definition.schema.name.display()));
    }
  }

  /// For what a copy of the rows is whole without. Returns whether it was created.
  bool attempt(const std::string& what, const std::string& statement) {
    try {
      connection_.query("create " + what, "SAVEPOINT attempt; " + statement + "; RELEASE attempt");
      return true;
    } catch (const ServerError& error) {
      if (!is_unknown_here(error)) throw;
      query("ROLLBACK TO attempt; RELEASE attempt");
      log::warn(fmt::format("{} is left out on the target: {}", what, error.cause()));
      return false;
    }
  }

  bool create(bool required, const std::string& what, const std::string& statement) {
    if (!required) return attempt(what, statement);
    require(what, statement);
    return true;
  }

  void alter_table(const NativeAlteration& alteration) {
    attempt(of_table(alteration.description), altering(alteration.clause));
  }

  [[nodiscard]] std::string altering(std::string_view clause) const {
    return fmt::format("ALTER TABLE {} {}", quote(plan_.target), clause);
  }

  [[nodiscard]] std::string of_table(std::string_view part) const {
    return fmt::format("{} of table {}", part, plan_.target.display());
  }

 private:
  Connection& connection_;
  const TablePlan& plan_;
  std::string action_;
};

bool table_exists(Definer& definer, const TableName& table) {
  return !definer
              .query(R"(SELECT FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
                        WHERE nspname = $1 AND relname = $2 AND relkind IN ('r', 'p'))",
                     {table.schema, table.name})
              .empty();
}

std::string column_declarations(const Connection& connection, const TablePlan& plan) {
  constexpr std::string_view kVirtual = ") VIRTUAL";
  std::vector<std::string> columns = plan.definition.native_columns;
  for (std::string& column : columns) {
    if (connection.server_version() < 180000 && column.ends_with(kVirtual)) {
      column.replace(column.size() - kVirtual.size(), kVirtual.size(), ") STORED");
    }
  }
  return fmt::format("{}", fmt::join(columns, ", "));
}

/// Returns the statements that hand the new sequences to their columns, once those exist.
std::string create_prerequisites(Connection& connection, Definer& definer, const TablePlan& plan) {
  std::string ownerships;
  for (const NativeObject& object : missing_prerequisites(connection, plan)) {
    const std::string what = describe(connection, object);
    if (object.statement.empty() || !definer.create(object.required, what, object.statement)) {
      continue;
    }
    const TableName name = qualified_name(connection, object);
    for (const NativeAlteration& alteration : object.alterations) {
      definer.attempt(fmt::format("{} of {}", alteration.description, what),
                      fmt::format("ALTER DOMAIN {} {}", quote(name), alteration.clause));
    }
    if (!object.owning_column.empty()) {
      ownerships += fmt::format("ALTER SEQUENCE {} OWNED BY {}.{};", quote(name),
                                quote(plan.target), quote(object.owning_column));
    }
  }
  return ownerships;
}

/// The source's name for the index or, where something else has taken that, one made from the
/// table's number. Nullopt when the table has the index already.
std::optional<std::string> name_to_build(Definer& definer, const TableName& table,
                                         const IndexDefinition& index) {
  const Result candidates = definer.query(
      R"(
    SELECT name, other.oid IS NULL, EXISTS (SELECT FROM pg_index
      WHERE indrelid = t.oid AND (indexrelid = other.oid OR indisprimary AND $3))
    FROM pg_class t
    CROSS JOIN LATERAL (VALUES (1, $2::name), (2, concat(left($2, 12), '_', t.oid, '_',
                                                         left(md5($2), 4))::name)) v (choice, name)
    LEFT JOIN pg_class other ON other.relnamespace = t.relnamespace AND other.relname = name
    WHERE t.oid = $1::regclass ORDER BY 3 DESC, 2 DESC, choice)",
      {quote(table), index.name, index.kind == IndexDefinition::Kind::primary_key ? "t" : "f"});
  if (candidates.front().flag(2)) return std::nullopt;
  return candidates.front().text(0);
}

void build_index(Definer& definer, const TableName& table, const IndexDefinition& index) {
  const std::optional<std::string> name = name_to_build(definer, table, index);
  if (!name) return;
  const bool unique = index.kind != IndexDefinition::Kind::plain;
  definer.query(kRaiseSortMemory);
  definer.create(
      unique, definer.of_table("index " + index.name),
      index.native_is_constraint
          ? definer.altering(fmt::format("ADD CONSTRAINT {} {}", quote(*name), index.native))
          : fmt::format("CREATE {}INDEX {} ON {} {}", unique ? "UNIQUE " : "", quote(*name),
                        quote(table), index.native));
}

bool has_constraint(Definer& definer, const TableName& table, const std::string& name) {
  return !definer
              .query("SELECT FROM pg_constraint WHERE conrelid = $1::regclass AND conname = $2",
                     {quote(table), name})
              .empty();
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

}  // namespace

void create_table(Connection& connection, const TablePlan& plan) {
  ensure(plan.definition.dialect == "postgresql", "a table comes with PostgreSQL's definition");
  const std::string what = "table " + plan.target.display();
  Definer definer(connection, plan);
  definer.transaction(kOneCreatorAtATime, [&] {
    if (table_exists(definer, plan.target)) return drop_late_checks(definer, plan);
    for (const Finding& finding : check_creation(connection, plan)) {
      if (finding.severity == Finding::Severity::problem) {
        throw Error("cannot create " + what, finding.message, finding.remedy);
      }
    }
    const std::string ownerships = create_prerequisites(connection, definer, plan);
    definer.require(what, fmt::format("CREATE TABLE {} ({}); {}", quote(plan.target),
                                      column_declarations(connection, plan), ownerships));
    for (const NativeAlteration& alteration : plan.definition.native_alterations) {
      if (!alteration.late_check) definer.alter_table(alteration);
    }
  });
}

void build_indexes(Connection& connection, const TablePlan& plan) {
  Definer definer(connection, plan);
  for (const IndexDefinition& index : plan.definition.indexes) {
    definer.with_table_locked([&] { build_index(definer, plan.target, index); });
  }
  for (const NativeAlteration& alteration : plan.definition.native_alterations) {
    if (!alteration.late_check) continue;
    definer.with_table_locked([&] {
      if (has_constraint(definer, plan.target, *alteration.late_check)) return;
      definer.alter_table(alteration);
    });
  }
}

void add_foreign_keys(Connection& connection, const TablePlan& plan,
                      std::span<const ForeignKey> keys, bool replica_role) {
  Definer definer(connection, plan);
  for (const ForeignKey& key : keys) {
    const std::string clause =
        fmt::format("ADD CONSTRAINT {} FOREIGN KEY {} REFERENCES {} {} {}", quote(key.name),
                    column_list(key.columns), quote(key.parent), column_list(key.parent_columns),
                    replica_role ? key.native_options : passive_options(key.native_options));
    definer.with_table_locked([&] {
      if (has_constraint(definer, plan.target, key.name)) return;
      connection.query("add " + definer.of_table("foreign key " + key.name),
                       definer.altering(clause));
    });
  }
}

}  // namespace strait::postgresql
