#pragma once

#include "verify/reading.h"

namespace strait {

/// Statements that mend some keys, and stand or fall together.
struct RepairStep {
  std::vector<size_t> keys;
  std::vector<std::string> statements;
  std::optional<std::string> failure;  ///< Set when they could not even be written.
};

/// The steps that give the target the source's rows under `keys` of `reading`, in an order that
/// unique indexes allow: deletes, updates, inserts. Rows are updated in place, never deleted and
/// inserted again.
///
/// Rows that need each other's unique values make one step, which first parks them on values that
/// nothing uses; unless `may_park` is false. `excluded` has, for each key of the reading, the
/// source's row with its excluded columns too; it may be empty.
[[nodiscard]] std::vector<RepairStep> plan_fixes(Inspector& target, const Pair& pair,
                                                 const Reading& reading,
                                                 std::span<const size_t> keys,
                                                 std::span<const KeyRows> excluded, bool may_park);

/// The pair's source plan, reading the excluded columns too but hashing as before.
[[nodiscard]] ReadPlan with_excluded_columns(const Pair& pair);

}  // namespace strait
