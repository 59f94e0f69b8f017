#pragma once

#include <functional>
#include <vector>

#include "engine/target_table.h"
#include "mapping/value_guard.h"

namespace strait {

/// What a pipeline may do to the values of one table.
struct GuardRules {
  UnfitPolicy policy;

  /// A unique index on the target refuses two keys that an alteration made one, or will once built.
  /// Without that, keys are never altered.
  bool key_is_enforced = false;

  /// Cascades find rows by these, so they are never altered.
  std::vector<std::string> cascade_columns;
};

/// Lets into a target table only values that its columns can hold.
class RowGuard {
 public:
  /// Returns a copy of an altered value that lasts as long as its row is needed.
  using Keep = std::function<std::string_view(std::string_view)>;

  /// The binding must outlive it.
  RowGuard(const TableBinding& binding, const GuardRules& rules, Keep keep);

  /// Every value of the source's types fits.
  [[nodiscard]] bool is_idle() const { return columns_.empty(); }

  /// Alters a row that is to be written as the policy says, and returns how many values it altered.
  /// Throws for one that the policy does not cover.
  size_t admit(Value* row);

  /// Likewise for the columns that find an old row.
  void admit_match(Value* row);

 private:
  struct GuardedColumn {
    ColumnIndex index;
    ValueGuard guard;
    bool in_match;
    bool takes_null;
    const char* why_exact;  ///< Null when the policy applies.
  };

  bool admit(const GuardedColumn& column, Value* row);
  [[nodiscard]] Error refusal(const GuardedColumn& column, Misfit misfit, const Value* row) const;

  const TableBinding& binding_;
  Keep keep_;
  std::vector<GuardedColumn> columns_;
  std::string scratch_;
};

/// As `--unfit nul=replace or nul=strip`; empty when there is no such action.
[[nodiscard]] std::string unfit_choices(Misfit misfit, bool with_null);

}  // namespace strait
