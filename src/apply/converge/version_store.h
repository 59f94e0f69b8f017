#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "apply/converge/node_state.h"

namespace strait {

/// The node's table of row versions, behind a cache that lasts until flush(). Use it in a
/// transaction that has locked the node's row, which `state` is.
class VersionStore {
 public:
  /// Call it outside a transaction.
  VersionStore(Target& target, const NodeRules& rules, NodeState& state);

  /// Whether find() could find anything.
  [[nodiscard]] bool has_any() const { return state_.has_versions() || !slots_.empty(); }

  /// Call it for rows before the two below.
  void fetch(std::span<const RowId> ids);

  /// The result is to be changed, and lasts until flush(). Null for a row without a version.
  [[nodiscard]] RowVersion* find(const RowId& id);
  RowVersion& add(const RowId& id, uint64_t table);

  /// Some of those that are parked. They count as fetched.
  [[nodiscard]] std::vector<RowId> fetch_parked(size_t limit);

  [[nodiscard]] size_t cached() const { return slots_.size(); }
  void flush();
  void forget();

  void drop_table(uint64_t table);

  /// Deletes the versions that no change yet to arrive can fail to outrank.
  void purge();

 private:
  struct Slot {
    RowId id;
    RowVersion version;
    std::string stored;  ///< Empty when the table lacks it.
  };

  void take_row(Row row);
  void note_parked();

  Target& target_;
  const NodeRules& rules_;
  NodeState& state_;
  OwnTable table_;
  std::deque<Slot> slots_;
  absl::flat_hash_map<RowId, Slot*> by_id_;
};

}  // namespace strait
