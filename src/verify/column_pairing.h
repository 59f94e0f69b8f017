#pragma once

#include "verify/pairing.h"
#include "verify/rules.h"

namespace strait {

/// One side of a pair, as its database describes it.
struct DescribedSide {
  InspectedTable table;
  InspectorTraits traits;
  std::shared_ptr<const MappedTable> mapped;  ///< Set when `table` is this one's.
};

/// Fills in the columns, the key and the read plans of a pair. `fed` may be null.
void pair_columns(Pair& pair, const DescribedSide& source, const DescribedSide& target,
                  Rules& rules, const FedTable* fed);

}  // namespace strait
