#pragma once

#include <set>

#include "apply/table_state.h"

namespace strait {

/// The states of a pipeline's routes while a target transaction changes them.
class StateBook {
 public:
  explicit StateBook(TableStates states, TableStates left = {})
      : states_(std::move(states)), left_(std::move(left)) {}

  [[nodiscard]] const TableStates& states() const { return states_; }
  [[nodiscard]] const TableStates& left() const { return left_; }

  /// The keys of a source table's routes.
  [[nodiscard]] std::vector<TableId> routes_of(TableId table) const;

  void put(TableId key, TableState state) { set(key, std::move(state)); }
  void erase(TableId key) { set(key, std::nullopt); }

  /// Moves a route to those that have left, and frees its key.
  void leave(TableId key);

  /// Takes a schema that is on the target already, as part of a commit.
  void note_schema(TableId key, SchemaRef schema) { states_.at(key).schema = std::move(schema); }

  /// Stores, in the target's transaction, what changed since the last call, and returns those keys.
  std::set<TableId> write(Target& target);

  // After the target's commit, which covers what was written, or its rollback.
  void settle();
  void roll_back();

 private:
  void set(TableId key, std::optional<TableState> state);
  std::optional<TableState> exchange(TableId key, std::optional<TableState> state);

  TableStates states_;
  TableStates left_;
  std::map<TableId, std::optional<TableState>> undo_;
  std::set<TableId> unwritten_;
};

}  // namespace strait
