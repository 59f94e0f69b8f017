#pragma once

#include "apply/change_planner.h"
#include "apply/conflict_log.h"
#include "mapping/table_rule.h"

namespace strait {

/// Carries out one MAP statement's COMPARECOLS and RESOLVECONFLICT, for one version of its table.
class Resolver {
 public:
  struct Verdict {
    std::optional<ChangePlanner::Change> write;
    std::optional<Error> conflict;  ///< What an exceptions map or the discard file is told.
    bool discards = false;
  };

  /// The references must outlive it. Throws when the statement does not suit the table.
  Resolver(const TableRule& rule, ChangePlanner::Table& table);

  /// Locks the change's row, after all earlier writes, and records any conflict. Throws for one
  /// that the statement does not resolve. The change has its whole old row.
  [[nodiscard]] Verdict resolve(const ChangePlanner::Change& change,
                                const TransactionHeader& transaction, ConflictLog& log,
                                Arena& arena);

 private:
  struct Group {
    Resolution::Method method;
    ColumnIndex deciding = 0;
    std::vector<ColumnIndex> columns;
  };

  [[nodiscard]] ColumnIndex column_named(const Name& name) const;
  [[nodiscard]] std::vector<Group> compile(const std::vector<Resolution>& resolutions) const;
  [[nodiscard]] Value* read_row(const Value* key, Arena& arena);
  [[nodiscard]] bool differs(const std::optional<ColumnSet>& set,
                             const ChangePlanner::Change& change, const Value* present) const;
  [[nodiscard]] std::optional<ConflictKind> conflict_of(const ChangePlanner::Change& change,
                                                        const Value* present) const;
  [[nodiscard]] bool takes(const Group& group, const Value* after, const Value* present) const;
  Conflict::Outcome merge(const std::vector<Group>& groups, const ChangePlanner::Change& change,
                          Value* present, Arena& arena, Verdict& verdict) const;

  const TableRule& rule_;
  ChangePlanner::Table& table_;
  const TableSchema& schema_;
  std::vector<ColumnIndex> all_columns_;
  std::map<ConflictKind, std::vector<Group>> groups_;
};

}  // namespace strait
