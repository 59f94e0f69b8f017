#include "connectors/postgresql/target/definer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"
#include "connectors/postgresql/sql.h"
#include "connectors/postgresql/target/prerequisites.h"

namespace strait::postgresql {
namespace {

constexpr const char* kRaiseSortMemory = R"(
SELECT set_config('maintenance_work_mem', '256MB', true)
WHERE pg_size_bytes(current_setting('maintenance_work_mem')) < pg_size_bytes('256MB'))";

/// A table with checks that wait cannot be altered, and validating one needs the usual plans.
constexpr const char* kEnterApplyTransaction = R"(
SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED; SAVEPOINT definition;
SET LOCAL enable_seqscan = on; SET LOCAL enable_hashjoin = on; SET LOCAL enable_mergejoin = on;)";

constexpr const char* kLeaveApplyTransaction = R"(
SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
RELEASE definition)";

/// The source's name for the index or, where something else has taken that, one made from the
/// table's number. Each says whether it is free, and whether it is of this index already.
constexpr const char* kIndexNames = R"(
SELECT name, other.oid IS NULL, (SELECT relname FROM pg_index JOIN pg_class i ON i.oid = indexrelid
  WHERE indrelid = t.oid AND CASE WHEN $3 THEN indisprimary ELSE indexrelid = other.oid END) own
FROM pg_class t
CROSS JOIN LATERAL (VALUES (1, $2::name), (2, concat(left($2, 12), '_', t.oid, '_',
                                                     left(md5($2), 4))::name)) v (choice, name)
LEFT JOIN pg_class other ON other.relnamespace = t.relnamespace AND other.relname = name
WHERE t.oid = $1::regclass ORDER BY 3 NULLS LAST, 2 DESC, choice)";

constexpr const char* kLabels = R"(
SELECT json_agg(enumlabel) FROM pg_enum JOIN pg_type t ON t.oid = enumtypid
JOIN pg_namespace n ON n.oid = typnamespace WHERE nspname = $1 AND typname = $2)";

/// The statement names something, or uses syntax, that this server does not have.
bool is_unknown_here(const ServerError& error) {
  const std::string& state = error.sqlstate();
  return state.starts_with("42") || state == "0A000" || state == "3F000" || state == "22023" ||
         state == "58P01";
}

}  // namespace

void Definer::transaction(const std::string& lock, const std::function<void()>& body) {
  const bool is_nested = PQtransactionStatus(connection_.raw()) != PQTRANS_IDLE;
  query(is_nested ? kEnterApplyTransaction : "BEGIN");
  try {
    query(lock);
    body();
    query(is_nested ? kLeaveApplyTransaction : "COMMIT");
  } catch (const Error& error) {
    if (!error.is_transient())
      query(is_nested ? "ROLLBACK TO definition; RELEASE definition" : "ROLLBACK");
    throw;
  }
}

void Definer::with_table_locked(const std::function<void()>& body) {
  transaction(fmt::format("LOCK ONLY {} IN SHARE ROW EXCLUSIVE MODE", quote(plan_.target)), body);
}

void Definer::require(const std::string& what, const std::string& statement) try {
  connection_.query("create " + what, statement);
} catch (const ServerError& error) {
  if (!is_unknown_here(error)) throw;
  throw Error(error.failure(), error.cause(),
              fmt::format("create it, or what it needs, on the target and run the same command "
                          "again; or leave the table out with --exclude {}",
                          plan_.definition.schema.name.display()),
              error.error_code());
}

bool Definer::attempt(const std::string& what, const std::string& statement) try {
  connection_.query("create " + what, "SAVEPOINT attempt; " + statement + "; RELEASE attempt");
  return true;
} catch (const ServerError& error) {
  if (!is_unknown_here(error)) throw;
  query("ROLLBACK TO attempt; RELEASE attempt");
  log::warn(fmt::format("{} is left out on the target: {}", what, error.cause()));
  return false;
}

bool Definer::create(bool required, const std::string& what, const std::string& statement) {
  if (!required) return attempt(what, statement);
  require(what, statement);
  return true;
}

std::string Definer::altering(std::string_view clause) const {
  return fmt::format("ALTER TABLE {} {}", quote(plan_.target), clause);
}

std::string Definer::of_table(std::string_view part) const {
  return fmt::format("{} of table {}", part, plan_.target.display());
}

bool Definer::has_constraint(const std::string& name) {
  return !query("SELECT FROM pg_constraint WHERE conrelid = $1::regclass AND conname = $2",
                {quote(plan_.target), name})
              .empty();
}

std::string Definer::create_prerequisites() {
  std::string ownerships;
  for (const NativeObject& object : missing_prerequisites(connection_, plan_)) {
    const std::string what = describe(connection_, object);
    if (object.statement.empty() || !create(object.required, what, object.statement)) continue;
    const TableName name = qualified_name(connection_, object);
    for (const NativeAlteration& alteration : object.alterations) {
      attempt(fmt::format("{} of {}", alteration.description, what),
              fmt::format("ALTER DOMAIN {} {}", quote(name), alteration.clause));
    }
    if (!object.owning_column.empty() && name.schema == plan_.target.schema) {
      ownerships += fmt::format("ALTER SEQUENCE {} OWNED BY {}.{};", quote(name),
                                quote(plan_.target), quote(object.owning_column));
    }
  }
  return ownerships;
}

void Definer::extend_enums() {
  for (const NativeObject& type : plan_.definition.native_prerequisites) {
    if (type.labels.empty()) continue;
    const TableName name = qualified_name(connection_, type);
    const std::vector<std::string> present =
        query(kLabels, {name.schema, name.name}).front().strings(0);
    // From the last, so that the label after each is there.
    for (size_t i = type.labels.size(); i-- > 0 && !present.empty();) {
      if (std::ranges::count(present, type.labels[i]) > 0) continue;
      query(
          fmt::format("ALTER TYPE {} ADD VALUE {}{}", quote(name), literal(type.labels[i]),
                      i + 1 < type.labels.size() ? " BEFORE " + literal(type.labels[i + 1]) : ""));
    }
  }
}

Result Definer::index_names(const IndexDefinition& index) {
  return query(kIndexNames, {quote(plan_.target), index.name,
                             index.kind == IndexDefinition::Kind::primary_key ? "t" : "f"});
}

std::optional<std::string> Definer::name_of(const IndexDefinition& index) {
  const Result names = index_names(index);
  return names.front().is_null(2) ? std::nullopt : std::optional(names.front().text(2));
}

void Definer::build_index(const IndexDefinition& index) {
  const Result names = index_names(index);
  if (!names.front().is_null(2)) return;
  const std::string name = quote(names.front().text(0));
  const bool unique = index.kind != IndexDefinition::Kind::plain;
  query(kRaiseSortMemory);
  create(unique, of_table("index " + index.name),
         index.native_is_constraint
             ? altering(fmt::format("ADD CONSTRAINT {} {}", name, index.native))
             : fmt::format("CREATE {}INDEX {} ON {} {}", unique ? "UNIQUE " : "", name,
                           quote(plan_.target), index.native));
}

std::string Definer::declaration(const NativeColumn& column) const {
  constexpr std::string_view kVirtual = ") VIRTUAL";
  std::string text = column.declaration;
  if (connection_.server_version() < 180000 && text.ends_with(kVirtual))
    text.replace(text.size() - kVirtual.size(), kVirtual.size(), ") STORED");
  return text;
}

}  // namespace strait::postgresql
