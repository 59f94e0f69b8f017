#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/position.h"

namespace strait {

/// The moment at which a read saw the database.
struct ReadPoint {
  /// Whoever has applied the log up to here has all that the read saw. Empty without a log.
  Position upper_bound;

  uint64_t id_mask = UINT64_MAX;  ///< The bits of an id that the log has. They compare on a circle.
  uint64_t first_unknown = 0;     ///< It saw the transactions before this, except those `running`.
  std::vector<uint64_t> running;  ///< Ascending.

  /// Nullopt where ids rise in commit order, so that replaying the unknown ones does no harm.
  std::optional<uint64_t> first_unseen;

  enum class Seen { no, perhaps, yes };

  /// Whether it saw the transaction with this id, which commits before the upper bound.
  [[nodiscard]] Seen saw(uint64_t transaction_id) const;
};

}  // namespace strait
