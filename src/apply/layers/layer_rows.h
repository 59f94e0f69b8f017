#pragma once

#include "apply/change_planner.h"
#include "apply/layers/journal_sets.h"
#include "mapping/expression/frame.h"
#include "mapping/table_rule.h"

namespace strait {

/// Makes the rows of history and journal tables, within one target transaction.
class LayerRows {
 public:
  explicit LayerRows(Target& target) : target_(target) {}

  /// The frame's `image`, which has `width` values, with the layer's own columns after them.
  [[nodiscard]] ChangePlanner::Change row(const TableRule& rule, RecordKind kind,
                                          const Value* image, size_t width, Frame& frame);

  /// Records that the source's table has lost all its rows. A journal's copy must still have them.
  void note_emptied(const TableRule& rule, const TableName& table, const ChangeContext& context);

  /// Takes back the rows above that id, which an unfinished load gave a journal.
  void undo_seed(const TableRule& rule, const TableName& journal, int64_t above, UnixMicros time);

  /// Locks the set until the transaction ends.
  int64_t& last_id(const std::string& set);

  /// Call it before each commit and each release of a savepoint.
  void flush();

  /// After a rollback to a savepoint.
  void forget() { last_ids_.clear(); }

 private:
  void add_deletes(const TableRule& rule, const TableName& journal, const TableName& from,
                   const std::string& condition, UnixMicros time);

  Target& target_;
  std::optional<JournalSets> sets_;
  std::map<std::string, int64_t> last_ids_;

  // Of the last row's transaction.
  std::pair<uint64_t, UnixMicros> commit_;
  std::string csn_;
  std::string time_;
};

/// Readies a history for the rows of a load as of `context`, and returns their rank. What an
/// unfinished load as of `unfinished_csn` wrote goes, and all else stays.
[[nodiscard]] int64_t begin_history_seed(Target& target, const TableRule& rule,
                                         const TableName& table, const ChangeContext& context,
                                         std::optional<uint64_t> unfinished_csn);

}  // namespace strait
