#pragma once

#include "apply/own_table.h"
#include "mapping/conflict_rules.h"
#include "model/operation_counts.h"

namespace strait {

struct Conflict {
  enum class Outcome { local, remote, merged, discarded, parked };

  /// One side of it. The row has the binding's source columns, and is null where there is none.
  struct Side {
    std::string_view node;
    UnixMicros time = 0;
    const Value* row = nullptr;
  };

  const TableBinding& table;
  ConflictKind kind;
  Outcome outcome;
  RecordKind operation;
  Side local;
  Side remote;  ///< For a delete, with the row that it deleted there.
  std::string cause;
};

/// The table of conflicts on the target, written in its transaction.
class ConflictLog {
 public:
  /// Call it outside a transaction.
  ConflictLog(Target& target, Clock& clock);

  /// Returns the id of its row.
  int64_t add(const Conflict& conflict);

  // A parked change is no longer waiting.
  void settle(int64_t id);
  void settle_all_of(const TableName& table);

  /// How many are parked, as last counted.
  [[nodiscard]] uint64_t parked() const { return parked_; }

  /// Counts them again if they have changed, or with `may_be_stale` if there are any.
  void count_parked(bool may_be_stale);

  /// Since the last commit. Whoever rolls back puts back what they were.
  TableCounts counts;

 private:
  Target& target_;
  Clock& clock_;
  OwnTable table_;
  uint64_t parked_ = 0;
  bool has_changed_ = true;
};

/// Drops the table if it has no rows.
void drop_empty_conflict_log(Target& target);

/// The bytes by which two engines' values are equal.
[[nodiscard]] Value comparable(Value value, LogicalType type);

}  // namespace strait
