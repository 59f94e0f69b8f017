#pragma once

#include "manager/verification/server_settings.h"

namespace strait::verification {

struct Budget {
  explicit Budget(const ServerSettings& settings)
      : rows_per_second(settings.number(setting::kRate)),
        interval(std::chrono::seconds(settings.number(setting::kInterval))) {}

  uint64_t rows_per_second;  ///< On each database. Half is for changed rows, and half for sweeps.
  Duration interval;         ///< Between two looks at changed rows, and between two sweeps.
};

/// Keeps checking the rows that the home's pipeline has changed, and sweeps its tables, until
/// stopped. Findings go to the log and the home's proofs. It logs faults and outlasts them.
void verify_continuously(const Registry& registry, const Home& home, const Budget& budget,
                         const std::stop_token& stop);

}  // namespace strait::verification
