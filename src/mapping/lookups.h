#pragma once

#include <vector>

#include "mapping/expression/compiler.h"
#include "mapping/table_rule.h"

namespace strait {

/// A rule's SQLEXEC clauses, for one version of a table. Not thread-safe.
class Lookups {
 public:
  /// The rule must outlive it.
  Lookups(const TableRule& rule, Compiler& compiler);

  /// Runs those that come before the filter, or the others, and shows the frame their results.
  /// The errors that are only to be reported go to `notes`.
  void run(Frame& frame, bool before_filter, std::vector<Error>& notes);

 private:
  [[nodiscard]] std::vector<SqlField> recall_or_call(size_t index, Frame& frame);
  [[nodiscard]] std::vector<SqlField> call(size_t index, Frame& frame);

  const std::vector<Lookup>& lookups_;
  std::vector<std::vector<Evaluator>> arguments_;
  std::vector<std::vector<SqlField>> results_;
  bool warned_ = false;
};

}  // namespace strait
