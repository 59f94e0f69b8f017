#pragma once

#include <set>

#include "manager/file_ledger.h"
#include "manager/groups/own_groups.h"

namespace strait {

/// The routes of a table in any of an Extract's outputs.
[[nodiscard]] std::vector<Route> all_captures(const Parameters& parameters, const TableName& table,
                                              std::span<const TableName> siblings);

/// Chooses an Extract's tables, and has the source keep its log of them.
class ExtractSetup {
 public:
  explicit ExtractSetup(OwnGroup& own) : ledger(own.home.files(), own.ledger_path()), own_(own) {}

  /// False when no table is chosen.
  bool prepare(Source& source);

  /// Call it once the trails have the last changes of tables that are gone.
  void forget_dropped_tables();

  [[nodiscard]] const std::map<TableId, TableName>& tables() const { return tables_; }

  FileLedger ledger;

 private:
  void choose(Source& source);
  void assess(const TableDefinition& table, const std::vector<Route>& routes,
              std::vector<Finding>& findings);

  OwnGroup& own_;
  std::map<TableId, TableName> tables_;
  std::vector<TableId> dropped_;
  std::set<TableId> lacking_old_rows_;
};

}  // namespace strait
