#pragma once

#include "apply/cascade_graph.h"

namespace strait {

/// Carries out on the target the actions of foreign keys that the source's log omits: it reads the
/// children of each deleted or changed parent there, writes their changes, and goes on to theirs.
///
/// That takes round trips, so in a merged batch deletes wait and are cascaded together. They wait
/// until a change refers to one of the deleted keys, or could otherwise tell the difference. A row
/// that waits to be deleted may be in the way of a later one; then the target refuses, and the
/// batch is replayed in source order, where nothing waits.
class Cascader {
 public:
  Cascader(const TableStates& states, ChangePlanner& planner, CascadeGraph::Open open)
      : planner_(planner), graph_(states, std::move(open)) {}

  [[nodiscard]] CascadeGraph& graph() { return graph_; }

  /// As ChangePlanner::add, for a change of the transaction at `position`. It `cascades` unless the
  /// source made it with its foreign keys off.
  void add(CascadeTable& table, const ChangePlanner::Change& change, bool cascades,
           std::string_view position, ApplyMode mode);

  /// Cascades the deletes that wait.
  void settle();

 private:
  /// What a change to some parents does to their children under one link.
  struct Action {
    CascadeLink* link = nullptr;
    std::vector<Value> old_keys;  ///< One list after another.

    /// For each of the link's columns, its new value or absent. Empty to delete the children.
    std::vector<Value> assigned;
  };

  /// Rows read from the target, in which only the table's `wanted` columns are present.
  struct FoundRows {
    Arena arena;
    std::vector<RowChange> rows;
  };

  [[nodiscard]] bool is_active(const CascadeLink& link, ReferentialAction action) const;
  [[nodiscard]] std::vector<Action> actions_for(const CascadeTable& table,
                                                std::span<const RowChange> changes) const;
  const Value* old_row(CascadeTable& table, const RowChange& change, FoundRows& found);
  void find(CascadeTable& table, const RowSearch& search, FoundRows& found);
  void postpone(CascadeTable& table, const Action& action);
  void carry_out(const Action& action, int depth);
  void change_children(const Action& action, FoundRows& found, int depth);

  ChangePlanner& planner_;
  CascadeGraph graph_;
  Position position_;
  std::vector<CascadeTable*> in_reach_;
  size_t waiting_bytes_ = 0;
};

}  // namespace strait
