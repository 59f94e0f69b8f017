#include "connectors/postgresql/target/prerequisites.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "connectors/postgresql/sql.h"
#include "connectors/postgresql/target/ddl.h"

namespace strait::postgresql {
namespace {

using Kind = NativeObject::Kind;
using Severity = Finding::Severity;

struct KindOfObject {
  const char* noun;
  const char* names;  ///< Selects the namespace, if any, and the name of each.
};

/// In the order of NativeObject::Kind. An array type gives up its name to a new type.
constexpr auto kKinds = std::to_array<KindOfObject>({
    {"schema", "SELECT NULL::oid, nspname FROM pg_namespace"},
    {"extension", "SELECT NULL::oid, extname FROM pg_extension"},
    {"collation", "SELECT collnamespace, collname FROM pg_collation"},
    {"type", "SELECT typnamespace, typname FROM pg_type WHERE typtype <> 'b' OR typelem = 0"},
    {"sequence", "SELECT relnamespace, relname FROM pg_class"},
    {"function", "SELECT pronamespace, proname FROM pg_proc"},
});

const KindOfObject& kind_of(const NativeObject& object) {
  return kKinds.at(static_cast<size_t>(object.kind));
}

bool lives_in_schema(const NativeObject& object) {
  return object.kind != Kind::schema && object.kind != Kind::extension;
}

bool exists(Connection& connection, const NativeObject& object) {
  const TableName name = qualified_name(connection, object);
  const std::string sql = fmt::format(R"(
    SELECT FROM ({}) object (namespace, name) LEFT JOIN pg_namespace n ON n.oid = namespace
    WHERE name = $2 AND (namespace IS NULL OR nspname = $1))",
                                      kind_of(object).names);
  return !connection
              .query("look for " + describe(connection, object), sql, {name.schema, name.name})
              .empty();
}

class CreationCheck {
 public:
  CreationCheck(Connection& connection, const TablePlan& plan)
      : connection_(connection), plan_(plan), table_(plan.target.display()) {}

  std::vector<Finding> run() {
    check_name();
    check_schema_privilege(plan_.target.schema, true);
    for (const NativeObject& object : missing_prerequisites(connection_, plan_)) {
      if (object.statement.empty() && object.kind == Kind::type && !object.required) {
        report(false,
               fmt::format("table {} uses {}, which the target lacks", table_,
                           describe(connection_, object)),
               "unless it is the row type of a replicated table, create it on the target");
      } else if (object.statement.empty()) {
        report(object.required, needs(object, "which the target lacks and Strait does not copy"),
               fmt::format("create the {} on the target", kind_of(object).noun));
      } else if (object.kind == Kind::schema) {
        check_database_privilege(object);
      } else if (object.kind == Kind::extension) {
        check_extension(object);
      } else {
        check_schema_privilege(qualified_name(connection_, object).schema, object.required);
      }
    }
    for (const NativeObject& object : plan_.definition.native_prerequisites) {
      if (!object.labels.empty()) check_labels(object);
    }
    return std::move(findings_);
  }

 private:
  Result query(const std::string& sql, const Connection::Parameters& parameters = {}) {
    return connection_.query("prepare to create table " + table_, sql, parameters);
  }

  void report(bool blocks, std::string message, std::string remedy) {
    findings_.push_back(
        {blocks ? Severity::problem : Severity::warning, std::move(message), std::move(remedy)});
  }

  std::string needs(const NativeObject& object, std::string_view obstacle) {
    return fmt::format("table {} uses {}, {}{}", table_, describe(connection_, object), obstacle,
                       object.required ? "" : "; what uses it cannot be created");
  }

  void check_name() {
    const auto named = [&](Kind kind) { return exists(connection_, {kind, plan_.target}); };
    if (!named(Kind::type) && !named(Kind::sequence)) return;
    report(true, fmt::format("the target has a view, index, sequence or type named {}", table_),
           "rename or drop it, or leave the table out with --exclude");
  }

  void check_schema_privilege(const std::string& schema, bool blocks) {
    if (!checked_schemas_.insert(schema).second) return;
    for (const auto& row : query(R"(
        SELECT format('GRANT USAGE, CREATE ON SCHEMA %I TO %I;', nspname, current_user)
        FROM pg_namespace WHERE nspname = $1
          AND NOT (has_schema_privilege(oid, 'USAGE') AND has_schema_privilege(oid, 'CREATE')))",
                                 {schema})) {
      report(blocks, fmt::format("the target's user may not create objects in schema {}", schema),
             row.text(0));
    }
  }

  void check_database_privilege(const NativeObject& object) {
    for (const auto& row : query(R"(
        SELECT format('GRANT CREATE ON DATABASE %I TO %I;', current_database(), current_user)
        WHERE NOT has_database_privilege(current_database(), 'CREATE'))")) {
      report(object.required, "the target's user may not create " + describe(connection_, object),
             row.text(0));
    }
  }

  void check_extension(const NativeObject& extension) {
    const Result available = query(R"(
      SELECT trusted OR NOT superuser OR current_setting('is_superuser')::bool
      FROM pg_available_extensions JOIN pg_available_extension_versions USING (name)
      WHERE name = $1 AND version = default_version)",
                                   {extension.name.name});
    if (available.empty()) {
      report(extension.required, needs(extension, "which is not available on the target"),
             "install the extension's package on the target's server");
    } else if (available.front().flag(0)) {
      check_database_privilege(extension);
    } else {
      // Only a warning, since managed services let their administrators create it.
      report(false, needs(extension, "which takes a superuser to create"),
             extension.statement + ';');
    }
  }

  void check_labels(const NativeObject& type) {
    const TableName name = qualified_name(connection_, type);
    for (const auto& row : query(R"(
        SELECT (SELECT json_agg(enumlabel) FROM pg_enum WHERE enumtypid = t.oid), typtype = 'e'
        FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
        WHERE nspname = $1 AND typname = $2 AND typelem = 0)",
                                 {name.schema, name.name})) {
      if (!row.flag(1)) {
        report(true, needs(type, "which is not an enum on the target"), "rename or drop it there");
        continue;
      }
      const std::vector<std::string> present = row.strings(0);
      std::vector<std::string> additions;
      for (const std::string& label : type.labels) {
        if (std::ranges::find(present, label) != present.end()) continue;
        additions.push_back(
            fmt::format("ALTER TYPE {} ADD VALUE {};", quote(name), literal(label)));
      }
      if (additions.empty()) continue;
      report(true, needs(type, "which lacks some of the source's labels on the target"),
             fmt::format("{}", fmt::join(additions, " ")));
    }
  }

  Connection& connection_;
  const TablePlan& plan_;
  std::string table_;
  std::set<std::string> checked_schemas_;
  std::vector<Finding> findings_;
};

}  // namespace

TableName qualified_name(const Connection& connection, const NativeObject& object) {
  return {object.name.schema.empty() ? connection.default_schema() : object.name.schema,
          object.name.name};
}

std::string describe(const Connection& connection, const NativeObject& object) {
  return fmt::format(
      "{} {}", kind_of(object).noun,
      lives_in_schema(object) ? qualified_name(connection, object).display() : object.name.name);
}

std::vector<NativeObject> missing_prerequisites(Connection& connection, const TablePlan& plan) {
  std::vector<NativeObject> missing;
  const auto consider = [&](const NativeObject& object) {
    const auto is_same = [&](const NativeObject& other) {
      return other.kind == object.kind && other.name == object.name;
    };
    if (std::ranges::none_of(missing, is_same) && !exists(connection, object)) {
      missing.push_back(object);
    }
  };
  const auto consider_schema = [&](const std::string& name) {
    consider({Kind::schema, {"", name}, "CREATE SCHEMA " + quote(name), true});
  };
  consider_schema(plan.target.schema);
  for (const NativeObject& object : plan.definition.native_prerequisites) {
    if (object.kind != Kind::schema && object.name.schema.empty() && !object.statement.empty()) {
      consider_schema(connection.default_schema());
    }
    consider(object);
  }
  return missing;
}

std::vector<Finding> check_creation(Connection& connection, const TablePlan& plan) {
  return CreationCheck(connection, plan).run();
}

}  // namespace strait::postgresql
