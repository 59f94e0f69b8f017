#pragma once

#include <optional>
#include <string>

#include "connectors/postgresql/source/baseline.h"

namespace strait::postgresql {

/// How the table's rows may have changed between two readings of the catalog with nothing in the
/// log to show it, or nullopt when they cannot have. New partitions are the caller's to judge.
/// When the table `is_followed`, nobody gives the target's new columns a default.
[[nodiscard]] std::optional<std::string> find_divergence(const TableFacts& before,
                                                         const TableFacts& after, bool is_followed);

/// The same, less what a change of columns may have done.
[[nodiscard]] std::optional<std::string> find_lost_rows(const TableFacts& before,
                                                        const TableFacts& after);

inline constexpr const char* kPartitionLeft =
    "one of its partitions was detached or dropped, which the log does not show as deletes";

}  // namespace strait::postgresql
