#pragma once

#include <memory>
#include <vector>

#include "apply/net_changes.h"
#include "apply/table_strategy.h"
#include "base/arena.h"
#include "engine/target.h"
#include "mapping/row_guard.h"
#include "model/chunk.h"

namespace strait {

enum class ApplyMode {
  merged,   ///< As fast as each table's strategy allows. May fail where `ordered` would not.
  ordered,  ///< One statement for each change, in source order.
};

/// Turns the changes of one target transaction into writes. After a rollback, make a new one.
class ChangePlanner {
 public:
  /// One version of one table, ready for changes.
  class Table {
   public:
    Table(TableBinding binding, const GuardRules& rules, Target& target, Arena& arena);

    [[nodiscard]] const TableBinding& binding() const { return binding_; }
    [[nodiscard]] RowGuard& guard() { return guard_; }

    /// For use after write_held.
    [[nodiscard]] TableWriter& writer() { return *writer_; }

   private:
    friend class ChangePlanner;

    TableBinding binding_;
    RowGuard guard_;
    TableStrategy strategy_;
    std::unique_ptr<TableWriter> writer_;
    NetChanges pending_;
    bool listed_ = false;
  };

  /// An insert, update or remove, in values that the target can hold. An update without an old row
  /// has its new one for both.
  struct Change {
    RecordKind kind;
    const Value* before;
    Value* after;
  };

  explicit ChangePlanner(Target& target) : target_(target) {}

  /// The table must not outlive the planner. Flush before dropping one, and before moving from one
  /// version of a table to another.
  [[nodiscard]] std::unique_ptr<Table> open(TableBinding binding, const GuardRules& rules);

  /// The record's bytes must stay valid until the next flush(), and so does the result.
  [[nodiscard]] Change prepare(Table& table, const Record& record);

  void add(Table& table, const Change& change, ApplyMode mode);

  /// Writes what must come before the next write to this table.
  void write_held(Table& table);

  /// Writes all that is held back.
  void flush();

  /// Memory in use for held changes, beside their bytes.
  [[nodiscard]] size_t held_bytes() const {
    return arena_.used() + held_entries_ * NetChanges::kBytesPerRow;
  }

  /// How many values the policy has altered since the last call.
  [[nodiscard]] uint64_t take_altered_values() { return std::exchange(altered_values_, 0); }
  [[nodiscard]] Reordering& reordering() { return reordering_; }

 private:
  Value* decode(const Table& table, std::string_view image);
  static bool hold(Table& table, RecordKind kind, const Value* before, Value* after);
  void write_now(Table& table, RecordKind kind, const RowChange& change);
  void write_held();

  Target& target_;
  Arena arena_;
  std::vector<Table*> holding_;
  uint64_t altered_values_ = 0;
  size_t held_entries_ = 0;
  Reordering reordering_;
  std::vector<ColumnIndex> columns_;
};

}  // namespace strait
