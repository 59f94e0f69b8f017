#include "connectors/postgresql/target/truncate.h"

#include <fmt/format.h>

#include "connectors/postgresql/sql.h"
#include "connectors/postgresql/target/catalog.h"

namespace strait::postgresql {
namespace {

/// TRUNCATE is refused when an unlisted table refers to one of these, when checks are deferred on
/// one, and without the privilege. It also blocks readers, and empties the table for their older
/// snapshots too, which is worth it only for large tables. Triggers should see what the source did.
constexpr const char* kPrefersDelete = R"(
WITH tree AS (
  SELECT unnest($1::oid[]) AS oid
  UNION SELECT relid::oid FROM unnest($1::oid[]) root, pg_partition_tree(root)),
firing AS (
  SELECT tgdeferrable, tgconstrindid = 0 AS is_users FROM pg_trigger
  WHERE tgrelid IN (TABLE tree) AND tgenabled = ANY ($2::"char"[]))
SELECT EXISTS (SELECT FROM pg_constraint WHERE contype = 'f'
               AND confrelid IN (TABLE tree) AND conrelid NOT IN (TABLE tree))
    OR EXISTS (SELECT FROM firing WHERE tgdeferrable)
    OR EXISTS (SELECT FROM unnest($1::oid[]) root WHERE NOT has_table_privilege(root, 'TRUNCATE'))
    OR (SELECT sum(pg_table_size(oid)) FROM tree) < 8 * 1024 * 1024
       AND NOT EXISTS (SELECT FROM firing WHERE is_users)
       AND NOT EXISTS (SELECT FROM pg_rewrite WHERE ev_class IN (TABLE tree)))";

}  // namespace

void empty_tables(Connection& connection, std::span<const TableName> names, bool replica_role) {
  if (names.empty()) return;
  std::vector<Oid> oids;
  std::vector<std::string> tables;
  std::vector<std::string> deletes;
  for (const TableName& name : names) {
    const Relation table = require_table(connection, name);
    oids.push_back(table.oid);
    tables.push_back(table.own_rows());
    deletes.push_back(fmt::format("d{} AS (DELETE FROM {})", deletes.size(), tables.back()));
  }
  const std::string action =
      fmt::format("empty table {}{}", names[0].display(), names.size() > 1 ? " and others" : "");
  const Result by_delete =
      connection.query(action, kPrefersDelete, {number_array(oids), firing_modes(replica_role)});
  if (!by_delete.front().flag(0)) {
    connection.query(action, fmt::format("TRUNCATE {}", fmt::join(tables, ", ")));
    return;
  }
  // The lock waits for a load's commit that is still on its way. Within one statement, foreign keys
  // among the tables are checked when all are empty.
  connection.query(action, fmt::format("LOCK {} IN SHARE ROW EXCLUSIVE MODE; WITH {} SELECT",
                                       fmt::join(tables, ", "), fmt::join(deletes, ", ")));
}

}  // namespace strait::postgresql
