#pragma once

#include <map>
#include <memory>
#include <vector>

#include "apply/cascader.h"
#include "apply/change_planner.h"
#include "apply/table_state.h"

namespace strait {

/// Sends each record to the target table it belongs to: drops what the load already covers,
/// binds each version of a schema, and stops at a change that the target has not mirrored.
/// Call it inside a target transaction. After a rollback, make a new one.
class TableRouter {
 public:
  /// `states` must outlive it.
  TableRouter(Target& target, const TableStates& states, const UnfitPolicy& policy);

  /// The schemas for the records that follow.
  void use_schemas(const std::shared_ptr<const SchemaSet>& schemas);

  /// Routes a row change, truncate, reshape or diverge from the transaction at `position`.
  /// Returns false when the record does not concern the target.
  bool route(const Record& record, std::string_view position, ApplyMode mode);

  [[nodiscard]] ChangePlanner& planner() { return planner_; }

  /// Writes all that is held back.
  void flush();

  /// Brings `states` up to date with the schema changes accepted so far. Call after a commit.
  void report_accepted_schemas(TableStates& states);

 private:
  struct Destination {
    TableState state;
    SchemaRef bound;  ///< The version that `table` was last found to be right for.
    std::unique_ptr<ChangePlanner::Table> table;
    CascadeTable* cascades = nullptr;
  };

  Destination* destination(SchemaSlot slot, std::string_view position);
  void accept(Destination& to, const SchemaRef& schema);
  ChangePlanner::Table& bind(Destination& to, const SchemaRef& schema);
  void close(Destination& to);
  ChangePlanner::Table& open(Destination& to, const SchemaRef& schema);
  bool truncate(const Record& record, std::string_view position);

  Target& target_;
  const TableStates& states_;
  UnfitPolicy policy_;
  ChangePlanner planner_;
  Cascader cascader_;
  std::map<TableId, Destination> destinations_;
  std::shared_ptr<const SchemaSet> schemas_;
  std::vector<Destination*> by_slot_;
  std::vector<TableId> reshaped_;
};

}  // namespace strait
