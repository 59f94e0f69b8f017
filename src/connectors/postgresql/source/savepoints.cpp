#include "connectors/postgresql/source/savepoints.h"

#include "connectors/postgresql/sql.h"

namespace strait::postgresql {

std::set<uint32_t> find_rolled_back(Connection& connection,
                                    const std::set<uint32_t>& subtransactions) {
  // The log has 32 bits of each id; the whole id is the nearest one to the server's present.
  const Result found = connection.query("look up savepoints", R"(
    SELECT id, status
    FROM (SELECT pg_snapshot_xmax(pg_current_snapshot())::text::int8) present (id8),
         unnest($1::int8[]) id,
         pg_xact_status((id8 + ((id - id8 + 2147483648) & 4294967295) - 2147483648)::text::xid8) status
    WHERE coalesce(status, 'aborted') = 'aborted')",
                                        {number_array(subtransactions)});
  std::set<uint32_t> rolled_back;
  for (const auto& row : found) {
    if (row.is_null(1)) {
      throw Error("cannot tell whether a savepoint on the source was rolled back",
                  "the server no longer has the outcome of transaction " + row.text(0),
                  "run the same command with --reload '*' to copy every table afresh");
    }
    rolled_back.insert(row.oid(0));
  }
  return rolled_back;
}

}  // namespace strait::postgresql
