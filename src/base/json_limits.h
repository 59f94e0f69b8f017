#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace strait {

/// Enough for any file of a home, and few enough to fit in memory as a tree.
inline constexpr size_t kMostStoredValues = 10'000'000;

/// Throws MalformedBytes, whose text starts with `what`, for JSON that has more levels or values.
/// Call it before parsing: the library would build all of it, and copies and prints by recursion.
/// Its own callback is of no use here, as with one it takes quadratic time over a list of objects.
void require_json_within(std::string_view text, std::string_view what, size_t most_levels,
                         size_t most_values = kMostStoredValues);

/// Parses, within those limits, what Strait wrote itself. There only a member that counts seconds
/// has a number that is not a 64-bit integer. The library would cast any other without a check.
[[nodiscard]] nlohmann::json parse_stored_json(std::string_view text, std::string_view what,
                                               size_t most_levels = 16);

}  // namespace strait
