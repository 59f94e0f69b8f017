#include "connectors/postgresql/target/check.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/postgresql/pooler.h"
#include "connectors/postgresql/target/catalog.h"
#include "connectors/postgresql/target/ddl.h"
#include "connectors/postgresql/target/translation.h"

namespace strait::postgresql {
namespace {

using Severity = Finding::Severity;

constexpr const char* kCheck = "check the target";
constexpr int kOldestServer = 140000;
constexpr int kFirstServerWithParameterGrants = 150000;

constexpr const char* kServer = R"(
SELECT quote_ident(current_user), quote_ident(current_database()), pg_is_in_recovery(),
  current_setting('transaction_read_only')::boolean, current_setting('server_encoding'),
  has_database_privilege(current_database(), 'CREATE'),
  (SELECT has_schema_privilege(oid, 'USAGE') AND has_schema_privilege(oid, 'CREATE')
   FROM pg_namespace WHERE nspname = '_strait'))";

constexpr const char* kAccess = R"(
SELECT format('%I.%I', nspname, relname), quote_ident(nspname), has_schema_privilege(n.oid, 'USAGE'),
  (SELECT string_agg(needed, ', ') FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) needed
   WHERE NOT has_table_privilege(c.oid, needed)),
  row_security_active(c.oid)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1)";

constexpr const char* kVolatileStorage = R"(
SELECT oid::regclass, relkind = 'f' FROM pg_class
WHERE oid = ANY {} AND (relkind = 'f' OR relkind = 'r' AND relpersistence <> 'p') ORDER BY oid)";

/// What runs for an ordinary session and not for a replica.
constexpr const char* kSideEffects = R"(
WITH triggers AS (SELECT * FROM pg_trigger WHERE tgrelid = ANY {0} AND tgenabled = 'O'),
keys AS (SELECT * FROM pg_constraint
         WHERE contype = 'f' AND oid = ANY (ARRAY(SELECT tgconstraint FROM triggers)))
SELECT (SELECT json_agg(name ORDER BY name) FROM (
          SELECT tgname FROM triggers WHERE tgconstrindid = 0 UNION
          SELECT rulename FROM pg_rewrite WHERE ev_class = $1 AND ev_enabled = 'O') found (name)),
       (SELECT json_agg(DISTINCT conname) FROM keys
        WHERE confrelid = ANY {0} AND (confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd'))))";

class Checker {
 public:
  Checker(Connection& connection, bool replica_role)
      : connection_(connection), replica_role_(replica_role) {}

  std::vector<Finding> run(std::span<const TablePlan> plans) {
    check_server();
    for (const TablePlan& plan : plans) check_table(plan);
    return std::move(findings_);
  }

 private:
  void add(Finding finding) {
    const bool is_known = std::ranges::any_of(
        findings_, [&](const Finding& known) { return known.message == finding.message; });
    if (!is_known) findings_.push_back(std::move(finding));
  }

  void problem(std::string message, std::string remedy) {
    add({Severity::problem, std::move(message), std::move(remedy)});
  }

  [[nodiscard]] std::string grant_replica_role() const {
    return grant_of_replica_role(connection_, role_);
  }

  void check_server() {
    const Result result = connection_.query(kCheck, kServer);
    const ResultRow server = result.front();
    role_ = server.text(0);
    if (server.flag(2)) {
      problem("the target is a standby, which takes no writes", "connect to the primary");
    } else if (server.flag(3)) {
      problem("transactions on the target are read-only",
              fmt::format("ALTER ROLE {} SET default_transaction_read_only = off", role_));
    }
    if (server.text(4) != "UTF8") {
      add({Severity::warning,
           fmt::format("the target's encoding is {}: replication stops at text that it cannot hold",
                       server.text(4)),
           "create the target database with ENCODING 'UTF8'"});
    }
    if (!replica_role_) {
      add({Severity::warning,
           fmt::format("role {} may not set session_replication_role on the target, so foreign "
                       "keys are checked again there, which is slower, and those that Strait "
                       "creates are deferrable and have no actions",
                       role_),
           grant_replica_role()});
    }
    if (const auto checkpoint = find_relation(connection_, {"_strait", "checkpoint"})) {
      check_access(*checkpoint);
      if (const auto tables = find_relation(connection_, {"_strait", "tables"}))
        check_access(*tables);
    } else if (server.is_null(6) && !server.flag(5)) {
      problem(fmt::format("role {} may not create the schema _strait on the target", role_),
              fmt::format("GRANT CREATE ON DATABASE {} TO {}", server.text(1), role_));
    } else if (!server.is_null(6) && !server.flag(6)) {
      problem(fmt::format("role {} may not create tables in the target's schema _strait", role_),
              fmt::format("GRANT USAGE, CREATE ON SCHEMA _strait TO {}", role_));
    }
  }

  void check_table(const TablePlan& plan) {
    const auto relation = find_relation(connection_, plan.target);
    if (!relation) {
      for (Finding& finding : check_translation(plan)) add(std::move(finding));
      for (Finding& finding : check_creation(connection_, translated(plan)))
        add(std::move(finding));
    } else if (!relation->is_table()) {
      problem(fmt::format("{} on the target is not a table", plan.target.display()),
              "drop or rename it there, or leave the table out with --exclude " +
                  plan.definition.schema.name.display());
    } else {
      check_access(*relation);
      check_storage(*relation);
      check_side_effects(*relation);
    }
  }

  void check_access(const Relation& table) {
    for (const auto& row :
         connection_.query_catalog(kCheck, kAccess, {std::to_string(table.oid)})) {
      if (!row.flag(2)) {
        problem(fmt::format("role {} may not use schema {} on the target", role_, row.text(1)),
                fmt::format("GRANT USAGE ON SCHEMA {} TO {}", row.text(1), role_));
      }
      if (!row.is_null(3)) {
        problem(
            fmt::format("role {} lacks {} on {} on the target", role_, row.text(3), row.text(0)),
            fmt::format("GRANT {} ON {} TO {}", row.text(3), row.text(0), role_));
      }
      if (row.flag(4)) {
        problem(
            fmt::format("row security on {} on the target applies to role {}", row.text(0), role_),
            fmt::format("ALTER ROLE {} BYPASSRLS", role_));
      }
    }
  }

  void check_storage(const Relation& table) {
    for (const auto& row : connection_.query_catalog(
             kCheck, fmt::format(kVolatileStorage, kTableTree), {std::to_string(table.oid)})) {
      if (row.flag(1)) {
        problem(fmt::format("partition {} on the target is a foreign table, which does not commit "
                            "with the checkpoint",
                            row.text(0)),
                "replace it with an ordinary partition");
      } else {
        problem(fmt::format("table {} on the target is unlogged, so a crash would empty it",
                            row.text(0)),
                fmt::format("ALTER TABLE {} SET LOGGED", row.text(0)));
      }
    }
  }

  void check_side_effects(const Relation& table) {
    const Result result = connection_.query_catalog(kCheck, fmt::format(kSideEffects, kTableTree),
                                                    {std::to_string(table.oid)});
    const std::vector<std::string> triggers = result.front().strings(0);
    const std::vector<std::string> cascades = result.front().strings(1);
    const std::string name = table.name.display();
    if (replica_role_) {
      if (triggers.empty()) return;
      add({Severity::note,
           fmt::format("the triggers and rules of {} ({}) do not run for Strait's writes", name,
                       fmt::join(triggers, ", "))});
      return;
    }
    if (!triggers.empty()) {
      problem(fmt::format("the triggers and rules of {} on the target ({}) would run for Strait's "
                          "writes, and repeat work that the source has done",
                          name, fmt::join(triggers, ", ")),
              grant_replica_role());
    }
    if (!cascades.empty()) {
      problem(fmt::format("the foreign keys that refer to {} on the target ({}) would cascade for "
                          "Strait's writes, and repeat work that the source has done",
                          name, fmt::join(cascades, ", ")),
              grant_replica_role());
    }
  }

  Connection& connection_;
  bool replica_role_;
  std::string role_;  ///< Quoted.
  std::vector<Finding> findings_;
};

}  // namespace

// Trying is the only sure test, as managed services allow it in ways of their own.
bool may_take_replica_role(Connection& connection) try {
  connection.query(kCheck, R"(
    SELECT set_config('session_replication_role', 'replica', true)
    WHERE current_setting('session_replication_role') <> 'replica')");
  return true;
} catch (const ServerError& error) {
  if (error.sqlstate() != "42501") throw;
  return false;
}

std::string grant_of_replica_role(const Connection& connection, const std::string& role) {
  return connection.server_version() >= kFirstServerWithParameterGrants
             ? fmt::format("GRANT SET ON PARAMETER session_replication_role TO {}", role)
             : fmt::format("ALTER ROLE {} SET session_replication_role = replica", role);
}

std::vector<Finding> check_target(Connection& connection, std::span<const TablePlan> plans,
                                  bool replica_role) {
  if (connection.server_version() < kOldestServer) {
    return {{Severity::problem,
             fmt::format("the target is PostgreSQL {}, and Strait needs 14 or later",
                         connection.server_version() / 10000),
             "upgrade the server"}};
  }
  if (auto pooler = check_pooler(connection)) return {*pooler};
  return Checker(connection, replica_role).run(plans);
}

}  // namespace strait::postgresql
