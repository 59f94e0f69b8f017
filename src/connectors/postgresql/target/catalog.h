#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/postgresql/columns.h"
#include "engine/target_table.h"

namespace strait::postgresql {

/// Anything in pg_class.
struct Relation {
  Oid oid = 0;
  TableName name;
  char kind = 'r';

  [[nodiscard]] bool is_table() const { return kind == 'r' || kind == 'p'; }

  /// The name in SQL, meaning the table's partitions too but not the tables that inherit from it.
  [[nodiscard]] std::string own_rows() const;
};

[[nodiscard]] std::optional<Relation> find_relation(Connection& connection, const TableName& name);

/// Throws when there is no such table.
[[nodiscard]] Relation require_table(Connection& connection, const TableName& name);

/// A column, with what the indexes of its table and of the partitions say about it.
struct StoredColumn {
  Attribute attribute;
  bool indexed = false;
  bool constrained = false;
  bool exact_equality = false;

  /// The `=` that an index can serve, with its schema. Empty when none is known.
  std::string equals;
  std::string collate;  ///< A COLLATE clause, when the index has a collation of its own.
};

[[nodiscard]] std::vector<StoredColumn> read_stored_columns(Connection& connection, Oid table);

/// The columns of `stored` that the source's columns go to, in source order.
[[nodiscard]] std::vector<StoredColumn> bound_columns(const std::vector<StoredColumn>& stored,
                                                      const TableBinding& binding);

/// Triggers, rules and foreign keys are described as they act with or without the replica role.
[[nodiscard]] TargetTable describe_table(Connection& connection, const Relation& table,
                                         const std::vector<StoredColumn>& columns,
                                         bool replica_role);

/// The values of pg_trigger.tgenabled and pg_rewrite.ev_enabled that fire, as an array parameter.
[[nodiscard]] inline std::string firing_modes(bool replica_role) {
  return replica_role ? "{A,R}" : "{A,O}";
}

/// SQL for an array of the table `$1` and all its partitions.
inline constexpr const char* kTableTree =
    "($1::oid || ARRAY(SELECT relid::oid FROM pg_partition_tree($1::oid)))";

}  // namespace strait::postgresql
