#pragma once

#include <set>
#include <vector>

#include "apply/table_state.h"
#include "engine/source.h"
#include "engine/target.h"
#include "mapping/table_filter.h"
#include "mapping/unfit_policy.h"

namespace strait {

/// What to do with a target table that has rows before its first load.
enum class ExistingRows { refuse, replace, keep };

struct TableRequest {
  TableFilter filter;
  TableFilter earlier_filter;  ///< Its globs were checked when they were first given.
  std::vector<std::string> reload;
  ExistingRows existing_rows = ExistingRows::refuse;
  UnfitPolicy unfit;
};

/// The tables that a run replicates, and what stands in its way. Changes nothing.
class TableChoice {
 public:
  /// Chooses from the source's tables, and checks the source.
  TableChoice(Source& source, TableRequest request);

  /// Reports globs that match no table, whether of the source or `stored`.
  void check_globs(const TableStates& stored);

  /// Settles where each table goes, given what the target has so far, and checks the target.
  void match_with(Target& target, const TableStates& stored);

  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  [[nodiscard]] size_t chosen_count() const { return chosen_.size(); }

  // After match_with.

  [[nodiscard]] const TableStates& states() const { return states_; }

  /// Stored tables that are no longer replicated from the same source table.
  [[nodiscard]] const std::vector<TableId>& released() const { return released_; }

 private:
  void choose();
  void carry_over(TableId id, TableState state);
  void add(Target& target, const TableEntry& entry);
  void check_names(Target& target);
  void check_target(Target& target);
  std::vector<ColumnType> check_table_to_load(Target& target, const TablePlan& plan);
  void settle_existing_rows(TableState& state);
  [[nodiscard]] const TableEntry* find(TableId id) const;
  void problem(std::string message, std::string remedy);

  Source& source_;
  TableRequest request_;
  std::vector<TableEntry> all_;
  std::vector<TableEntry> chosen_;
  TableStates states_;
  std::set<TableId> new_;
  std::vector<TableId> released_;
  std::vector<Finding> findings_;
};

}  // namespace strait
