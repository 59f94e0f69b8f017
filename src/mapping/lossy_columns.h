#pragma once

#include <map>
#include <span>

#include "engine/target.h"
#include "mapping/unfit_policy.h"

namespace strait {

/// Gathers the columns whose values may not all fit the target, for a warning of each case.
class LossyColumns {
 public:
  /// `target` has a type for each of the table's columns.
  void add(const TableSchema& table, std::span<const ColumnType> target);

  [[nodiscard]] std::vector<Finding> findings(const UnfitPolicy& policy) const;

 private:
  std::map<Misfit, std::vector<std::string>> tables_;
};

/// The plan, allowing NULL in each column outside the key where the policy would write it.
[[nodiscard]] TablePlan with_room_for_nulls(Target& target, TablePlan plan,
                                            const UnfitPolicy& policy);

}  // namespace strait
