#pragma once

#include "verify/follower.h"

namespace strait {

/// How the rows under one key differ.
struct Difference {
  uint64_t missing = 0;
  uint64_t extra = 0;
  uint64_t changed = 0;

  [[nodiscard]] bool any() const { return missing + extra + changed > 0; }
};

/// The rows that each side has and the other lacks, with how many of each.
struct Surplus {
  using Rows = absl::InlinedVector<std::pair<const FoundRow*, uint64_t>, 1>;

  Surplus(const KeyRows& source_rows, const KeyRows& target_rows);

  /// A row of the one and a row of the other count as one changed row.
  [[nodiscard]] Difference difference() const;

  Rows source;
  Rows target;
};

/// Both sides' rows under some keys.
struct Reading {
  std::vector<KeyRows> source;
  std::vector<KeyRows> target;
  std::vector<bool> unknown;  ///< Keys whose source rows could not be worked out.
  Position source_position;   ///< The source was read before this.

  [[nodiscard]] Surplus surplus(size_t key) const { return {source[key], target[key]}; }

  /// Stays the same for as long as neither side writes under the key. Never 0.
  [[nodiscard]] uint64_t fingerprint(size_t key) const;
};

/// Reads the target, then the source. Nullopt when the rows would take too much memory.
[[nodiscard]] std::optional<Reading> read_both(Sides& sides, const Pair& pair,
                                               std::span<const std::string> keys);

/// Thrown for a single key whose rows take too much memory.
[[nodiscard]] Error key_far_from_unique(const Pair& pair);

}  // namespace strait
