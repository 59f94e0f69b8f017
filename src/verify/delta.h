#pragma once

#include <absl/container/flat_hash_set.h>

#include "verify/results_file.h"

namespace strait {

/// The keys of one pair that have changed since a base run.
struct ChangedKeys {
  absl::flat_hash_set<std::string> keys;

  /// Set when the table must be compared in full after all.
  std::optional<std::string> why_full;
};

/// The column of that name on the source, compared or not, or null.
[[nodiscard]] const ColumnPair* find_delta_column(const Pair& pair, const std::string& name);

/// Notes in `plan` where a later delta run must look for changes to the pair. Call it before any
/// of the pair's rows are read. `checkpoint` is the pipeline's, if there is one.
void mark_base(TablePlanRecord& plan, const Pair& pair, const std::optional<Feed>& checkpoint,
               const CompareOptions& options, Sides& sides);

/// For each of `pairs`: the keys that changed between its marks in `base` and now, and those that
/// `base` left out of sync. Memory is bounded, at the price of comparing some tables in full.
[[nodiscard]] std::map<const Pair*, ChangedKeys> find_changed_keys(
    const CompareContext& context, const CompareOptions& options, const StoredRun& base,
    const std::vector<const Pair*>& pairs, const std::optional<Feed>& checkpoint, Sides& sides);

}  // namespace strait
