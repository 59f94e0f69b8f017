#pragma once

#include <absl/container/node_hash_map.h>

#include <span>

#include "connectors/postgresql/canonical.h"
#include "connectors/postgresql/source/baseline.h"

namespace strait::postgresql {

/// How to turn the tuples that follow one Relation message into rows of a table.
struct RelationPlan {
  struct Field {
    static constexpr int kDropped = -1;

    int column = kDropped;
    Conversion conversion = Conversion::none;
    bool in_identity = false;
  };

  Oid relation = 0;
  TableId table = 0;  ///< 0 when its rows belong to no replicated table.
  SchemaSlot slot = 0;
  size_t width = 0;
  std::vector<Field> fields;

  /// Its updates and deletes tell which row they change.
  bool identifies_rows = false;

  /// It is no longer in the catalog as a partition, but may have been one.
  bool stray = false;
};

/// Interprets Relation messages, and numbers the versions of tables that they describe. A
/// partition's rows are given to the table at its root, in that table's column order.
class Relations {
 public:
  Relations(DatabaseUrl url, const SourceContext& context, std::stop_token stop);

  /// `message` starts at the relation's number. The plan lives as long as this does.
  [[nodiscard]] const RelationPlan& plan(std::string_view message);

  [[nodiscard]] SchemaSlot slot_for(const TableSchema& schema);
  [[nodiscard]] const std::shared_ptr<const SchemaSet>& schemas() const { return schemas_; }

  /// Whether `relations` include every one that has held rows of `table`.
  [[nodiscard]] bool covers(TableId table, const std::set<Oid>& relations) const;

  /// The tables that a stray relation may have been a partition of.
  [[nodiscard]] std::vector<SchemaSlot> slots_of_trees();

 private:
  struct LoggedColumn;

  void find_owner(RelationPlan& plan);
  void describe(RelationPlan& plan, const std::vector<LoggedColumn>& logged, bool full_identity);
  std::optional<Column> column_for(const Baseline& baseline, const LoggedColumn& logged);
  Connection& catalog();

  DatabaseUrl url_;
  std::stop_token stop_;
  Ledger& ledger_;
  std::string publication_;
  std::optional<Connection> catalog_;
  Baselines baselines_;
  std::map<Oid, TableId> owners_;
  absl::node_hash_map<std::string, RelationPlan> plans_;
  std::shared_ptr<const SchemaSet> schemas_ = std::make_shared<SchemaSet>();
  std::multimap<TableId, SchemaSlot> slots_;
};

}  // namespace strait::postgresql
