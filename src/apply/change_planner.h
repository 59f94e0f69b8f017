#pragma once

#include <memory>
#include <vector>

#include "apply/arena.h"
#include "apply/net_changes.h"
#include "apply/table_strategy.h"
#include "engine/target.h"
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
    Table(TableBinding binding, Target& target, Arena& arena);

    [[nodiscard]] const TableBinding& binding() const { return binding_; }

   private:
    friend class ChangePlanner;

    TableBinding binding_;
    TableStrategy strategy_;
    std::unique_ptr<TableWriter> writer_;
    NetChanges pending_;
    bool listed_ = false;
  };

  explicit ChangePlanner(Target& target) : target_(target) {}

  /// The table must not outlive the planner. Flush before dropping one, and before moving from one
  /// version of a table to another.
  [[nodiscard]] std::unique_ptr<Table> open(TableBinding binding);

  /// Takes an insert, update or remove, whose bytes must stay valid until the next flush().
  void add(Table& table, const Record& change, ApplyMode mode);

  /// Writes all that is held back.
  void flush();

  /// Memory in use for held changes, beside their bytes.
  [[nodiscard]] size_t held_bytes() const {
    return arena_.used() + held_entries_ * NetChanges::kBytesPerRow;
  }

  [[nodiscard]] Reordering& reordering() { return reordering_; }

 private:
  Value* decode(const Table& table, std::string_view image);
  static bool hold(Table& table, RecordKind kind, const Value* before, Value* after);
  void write_now(Table& table, RecordKind kind, const RowChange& change);
  void write_held();

  Target& target_;
  Arena arena_;
  std::vector<Table*> holding_;
  size_t held_entries_ = 0;
  Reordering reordering_;
  std::vector<ColumnIndex> columns_;
};

}  // namespace strait
