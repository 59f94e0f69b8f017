#pragma once

#include <set>
#include <span>
#include <string>

#include "connectors/postgresql/source/tables.h"
#include "engine/source.h"

namespace strait::postgresql {

/// A pipeline's publication, and the replica identities that it changed so that publishing a table
/// never makes the application's updates fail.
class Publication {
 public:
  Publication(Connection& connection, const SourceContext& context);

  /// Publishes exactly `tables`, and takes a new baseline of those in `to_load`.
  void prepare(std::span<const TableId> tables, std::span<const TableId> to_load);

  void log_whole_rows(const SourceTable& table);

  void drop();

  /// Gives tables back their own replica identity, except those still published.
  void restore_identities();

  // These two run in a briefly locked transaction.

  void give_full_identity(const Leaf& leaf);
  void list(const TableName& table);

 private:
  void create();
  void publish(const SourceTable& table);
  void unlist(Oid relation);
  void restore_identity(Oid relation, const std::string& original);

  Connection& connection_;
  Ledger& ledger_;
  std::string name_;
};

}  // namespace strait::postgresql
