#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "base/arena.h"
#include "engine/target.h"

namespace strait {

/// Many updates are faster in key order. That fails if one takes a unique value that another gives
/// up, which the log does not show, as it lacks the old values.
struct Reordering {
  bool allowed = true;
  bool tried = false;
};

/// Folds one table's changes into one net change for each row, and writes them as a few sets.
///
/// A row is followed through its keys: `origin` is how the target knows it now, and `image` is what
/// it must become. The sets go out in the order that frees unique values before they are taken:
/// removes, updates by when they took their constrained values, inserts. Where that is not enough,
/// as in a swap of unique values, the target refuses and the caller replays in source order.
///
/// Merging never hides drift. Each key that the source saw first as taken is checked to be on the
/// target, and each that it saw first as free is checked not to be, even when the changes cancel.
///
/// Rows passed in must stay valid until write(), and `after` may be modified.
class NetChanges {
 public:
  NetChanges(const TableBinding& binding, Arena& arena);

  /// Each returns false, having changed nothing, when the change cannot be merged with those
  /// before it.
  [[nodiscard]] bool insert(Value* after);
  [[nodiscard]] bool update(const Value* before, Value* after);
  [[nodiscard]] bool remove(const Value* before);

  /// An insert into a table whose keys are not followed.
  void append(Value* after);

  /// Writes what was gathered, and starts afresh.
  void write(TableWriter& writer, Reordering& reordering);

  void clear();

  /// Whether a change is held that leaves a row with this one's key.
  [[nodiscard]] bool holds_row(const Value* row);

  [[nodiscard]] bool only_key_is_constrained() const { return only_key_constrained_; }
  [[nodiscard]] size_t entries() const { return std::max(rows_.size(), keys_.size()); }

  /// What following one more row costs, beside its values.
  static constexpr size_t kBytesPerRow = 160;

 private:
  static constexpr uint32_t kVacant = UINT32_MAX;

  struct NetRow {
    const Value* origin = nullptr;  ///< Null for a row that the target does not have yet.
    Value* image = nullptr;         ///< Null for a row that is gone.
    uint64_t order = 0;
  };

  struct KeyState {
    uint32_t row = kVacant;                ///< The row that has the key now.
    const Value* free_at_first = nullptr;  ///< Set when the target must not have the key.
  };

  /// Debian's Abseil hands a std::string_view to the slower std::hash.
  struct KeyHash {
    size_t operator()(std::string_view key) const {
      return absl::Hash<absl::string_view>()({key.data(), key.size()});
    }
  };

  std::string_view key_of(const Value* row);
  uint32_t add_row(const Value* origin, Value* image);
  bool has_successor(const NetRow& row);
  void overlay(NetRow& row, Value* after);
  void write_updates(TableWriter& writer, std::vector<NetRow>& updates, Reordering& reordering);
  void write_by_columns(TableWriter& writer, RowSet::Kind kind, const std::vector<NetRow>& rows,
                        bool keep_order);

  const TableBinding& binding_;
  Arena& arena_;
  std::vector<ColumnIndex> constrained_;
  bool only_key_constrained_ = true;

  std::vector<NetRow> rows_;
  absl::flat_hash_map<std::string_view, KeyState, KeyHash> keys_;
  size_t expected_keys_ = 0;
  uint64_t clock_ = 0;
  bool keys_moved_ = false;
};

/// The columns that a change has to write: those present, less an update's unchanged key.
void columns_to_write(const TableBinding& binding, RowSet::Kind kind, const RowChange& change,
                      std::vector<ColumnIndex>& columns);

}  // namespace strait
