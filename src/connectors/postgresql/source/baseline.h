#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/postgresql/source/lsn.h"
#include "connectors/postgresql/source/shape.h"
#include "engine/source.h"

namespace strait::postgresql {

/// What the catalog says of a table, as far as it can reveal changes that the log does not carry.
struct TableFacts {
  struct Column {
    int number = 0;
    Oid type = 0;
    int modifier = -1;
    std::string version;  ///< Changes with any ALTER of the column.
    bool generated = false;
    bool filled = false;        ///< Rows older than the column show its default.
    bool unrepeatable = false;  ///< That default would give other values on the target.
  };
  struct Leaf {
    Oid file = 0;     ///< Changes when its rows are rewritten or truncated.
    Oid listing = 0;  ///< Its row in pg_publication_rel.
    bool logged = true;
  };

  std::string digest;       ///< Of all this, and of the table's indexes and identity.
  std::string publication;  ///< Changes when the publication is recreated or its options are set.
  Oid listing = 0;
  bool partitioned = false;
  bool is_partition = false;
  std::map<std::string, Column> columns;  ///< Empty once the table is dropped.
  std::map<Oid, Leaf> leaves;
  std::map<Oid, std::string> enum_labels;

  /// Its partitions are published as they appear, through the table itself.
  [[nodiscard]] bool published_as_tree() const { return partitioned && listing != 0; }
};

/// The facts of each table whose digest is not the one given for it. Takes no locks.
[[nodiscard]] std::map<TableId, TableFacts> read_changed_facts(
    Connection& connection, const std::string& publication,
    const std::map<TableId, std::string>& digests);

[[nodiscard]] TableFacts read_facts(Connection& connection, const std::string& publication,
                                    TableId table);

/// The same for a shape. Its one row has the facts.
[[nodiscard]] ShapeQuery facts_query(const std::string& publication);
[[nodiscard]] TableFacts facts_in(const Shape& shape);

/// A table as of the last change to it that the trail accounts for.
struct Baseline {
  TableSchema schema;
  TableFacts facts;
};

using Baselines = std::map<TableId, Baseline>;

[[nodiscard]] Baselines load_baselines(Ledger& ledger);
void store_baseline(Ledger::Changes& changes, TableId table, const Baseline* baseline);

/// A baseline that holds once the trail has the transaction which commits at `commit`. It is stored
/// before that transaction is. Null for a table that is dropped there.
void store_coming_baseline(Ledger::Changes& changes, Lsn commit, TableId table,
                           const Baseline* baseline);

/// Puts in force those that commit before `durable`. With `forgets_rest`, drops the others, which a
/// new stream will meet again.
void settle_coming_baselines(Ledger& ledger, Lsn durable, bool forgets_rest);

/// For each relation that the log may name, the table that its rows belong to, or 0 for none.
[[nodiscard]] std::map<Oid, TableId> load_owners(Ledger& ledger);
void store_owner(Ledger::Changes& changes, Oid relation, TableId table);

}  // namespace strait::postgresql
