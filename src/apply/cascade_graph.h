#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>
#include <functional>
#include <map>

#include "apply/change_planner.h"
#include "apply/table_state.h"

namespace strait {

struct CascadeTable;

/// One foreign key with an action that the source's log omits.
struct CascadeLink {
  ForeignKey key;
  CascadeTable* parent = nullptr;
  CascadeTable* child = nullptr;

  // Each is set when its table is bound.
  std::vector<ColumnIndex> columns;
  std::vector<ColumnIndex> parent_columns;

  /// Row images of the parent's columns, for the deletes that are yet to be cascaded.
  absl::flat_hash_set<std::string> waiting;
};

struct CascadeTable {
  TableId id = 0;
  Position start;
  std::vector<CascadeLink*> parents;
  std::vector<CascadeLink*> children;

  ChangePlanner::Table* bound = nullptr;
  std::vector<ColumnIndex> wanted;  ///< Those that find a row, and those that children refer to.

  /// The tables that a delete here can change, and whether it may wait for later changes to them.
  /// Known once `assessed`.
  std::vector<CascadeTable*> reach;
  bool delete_may_wait = false;
  bool assessed = false;

  bool in_reach_of_waiting = false;
};

/// The tables that cascades tie together, each bound to the target when it is first needed.
class CascadeGraph {
 public:
  /// Gives a table's current version, without flushing the planner.
  using Open = std::function<ChangePlanner::Table&(TableId)>;

  CascadeGraph(const TableStates& states, Open open);

  /// Null for a table that takes no part.
  [[nodiscard]] CascadeTable* find(TableId id);

  ChangePlanner::Table& bind(CascadeTable& table);

  /// Call it before a table that was bound is dropped.
  void forget_bindings();

  /// Sets `reach` and `delete_may_wait`.
  void assess(CascadeTable& table);

  [[nodiscard]] std::deque<CascadeLink>& links() { return links_; }

  /// From here on, every table takes changes.
  [[nodiscard]] const Position& latest_start() const { return latest_start_; }

 private:
  Open open_;
  std::map<TableId, CascadeTable> tables_;
  std::deque<CascadeLink> links_;
  Position latest_start_;
};

}  // namespace strait
