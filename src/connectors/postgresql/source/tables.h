#pragma once

#include <string>
#include <vector>

#include "connectors/postgresql/columns.h"
#include "connectors/postgresql/source/shape.h"
#include "engine/source.h"

namespace strait::postgresql {

/// A table that holds rows: an ordinary table, or a leaf of a partitioned one.
struct Leaf {
  Oid oid = 0;
  TableName name;
  char identity = 'd';  ///< pg_class.relreplident

  /// The log would not tell which row of the whole table an update or delete changes.
  bool needs_full_identity = false;
};

/// A table that is not a partition, as the catalog has it now.
struct SourceTable {
  TableSchema schema;                 ///< With the key it has once its leaves have an identity.
  std::vector<Attribute> attributes;  ///< Generated columns too.
  bool partitioned = false;
  bool has_primary_key = false;  ///< One that can serve as a replica identity.
  std::vector<Leaf> leaves;      ///< Just the table itself unless it is partitioned.
};

[[nodiscard]] std::vector<TableEntry> list_tables(Connection& connection);

/// Throws a transient Error when the table has just been dropped.
[[nodiscard]] SourceTable read_source_table(Connection& connection, TableId table);

/// The server refuses updates of such a table if it is published with REPLICA IDENTITY FULL.
[[nodiscard]] bool has_virtual_column(Connection& connection, Oid relation);

[[nodiscard]] bool has_table(const Shape& shape);
[[nodiscard]] SourceTable source_table_in(const Shape& shape, TableId table);

/// Those that source_table_in asks.
[[nodiscard]] std::vector<ShapeQuery> source_table_queries();

}  // namespace strait::postgresql
