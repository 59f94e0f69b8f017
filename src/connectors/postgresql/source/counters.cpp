#include "connectors/postgresql/source/counters.h"

#include <span>

#include "connectors/postgresql/source/blockers.h"
#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

/// Each holds a lock while it is read.
constexpr size_t kSequencesAtOnce = 100;

constexpr const char* kSequences = R"(
SELECT n.nspname, c.relname, tn.nspname, t.relname, attname, seqstart, seqincrement,
  has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE')
FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN (pg_depend JOIN pg_class t ON t.oid = refobjid JOIN pg_namespace tn ON tn.oid = t.relnamespace
           JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid)
  ON classid = 'pg_class'::regclass AND objid = c.oid AND refclassid = classid AND deptype IN ('a', 'i')
WHERE n.nspname !~ '^(pg_|_strait(_[0-9a-f]+)?$)' ORDER BY 1, 2)";

/// `last` is the sequence's start on the way in.
bool read_values(Connection& connection, std::span<const Counter> listed,
                 CounterReading& reading) try {
  std::vector<std::string> selects;
  for (const Counter& counter : listed) {
    selects.push_back(fmt::format("SELECT {}, last_value, is_called FROM {}", selects.size(),
                                  quote(counter.sequence)));
  }
  return try_briefly_locked(connection, [&] {
    for (const auto& row : connection.query("read the sequences",
                                            fmt::format("{}", fmt::join(selects, " UNION ALL ")))) {
      Counter counter = listed[row.integer(0)];
      const bool has_moved = row.flag(2) || row.integer(1) != counter.last;
      if (__builtin_sub_overflow(row.integer(1), row.flag(2) ? 0 : counter.increment,
                                 &counter.last))
        counter.last = row.integer(1);
      (has_moved ? reading.counters : reading.unused).push_back(std::move(counter));
    }
  });
} catch (const ServerError& error) {
  if (error.is_transient()) throw;
  connection.query("end a transaction", "ROLLBACK");  // One was just dropped or renamed.
  return false;
}

}  // namespace

CounterReading read_counters(Connection& connection,
                             const std::function<bool(const TableName&)>& selects) {
  CounterReading reading;
  std::vector<Counter> listed;
  for (const auto& row : connection.query("list the sequences", kSequences)) {
    const TableName name{row.text(0), row.text(1)};
    if (!selects(name)) continue;
    if (row.flag(7)) {
      listed.push_back(
          {name, {row.text(2), row.text(3)}, row.text(4), row.integer(5), row.integer(6)});
    } else {
      reading.unread.push_back(name);
    }
  }
  for (std::span rest(listed); !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), kSequencesAtOnce));
    rest = rest.subspan(some.size());
    if (read_values(connection, some, reading)) continue;
    for (const Counter& counter : some) reading.unread.push_back(counter.sequence);
  }
  return reading;
}

}  // namespace strait::postgresql
