#pragma once

#include <set>
#include <span>
#include <string>

#include "connectors/postgresql/source/baseline.h"
#include "connectors/postgresql/source/ddl_trigger.h"
#include "connectors/postgresql/source/tables.h"
#include "engine/source.h"

namespace strait::postgresql {

/// A pipeline's publication, and the replica identities that it changed so that publishing a table
/// never makes the application's updates fail.
class Publication {
 public:
  Publication(Connection& connection, const SourceContext& context);

  /// As Source::prepare. It takes a new baseline of the tables in `to_load`.
  void prepare(std::span<const TableId> tables, std::span<const TableId> to_load, LogStart start);

  /// For restore_identities. `original` is what follows REPLICA IDENTITY.
  static void note_identity(Ledger::Changes& changes, Oid relation, const std::string& original);

  void log_whole_rows(const SourceTable& table);

  void drop();

  /// Gives tables back their own replica identity, except those still published.
  void restore_identities();

  // These two run in a briefly locked transaction.

  void give_full_identity(const Leaf& leaf);
  void list(const TableName& table);

 private:
  void create();
  [[nodiscard]] bool set_up_trigger();
  [[nodiscard]] std::set<TableId> taken_up_by_trigger(const Baselines& baselines);
  void release_others(const std::set<TableId>& kept, const Baselines& baselines, bool has_trigger,
                      Ledger::Changes& changes);
  void take_baseline(TableId id, Ledger::Changes& changes);
  void publish(const SourceTable& table);
  [[nodiscard]] bool is_listed(Oid relation);
  void unlist(Oid relation);
  void restore_identity(Oid relation, const std::string& original);

  Connection& connection_;
  Ledger& ledger_;
  std::string name_;
  std::optional<NewTables> new_tables_;
  DdlTrigger trigger_;
};

}  // namespace strait::postgresql
