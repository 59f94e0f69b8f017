#pragma once

#include <string_view>

namespace strait {

/// Marks a step where a crash or a delay tests an ordering that durability depends on.
///
/// It does nothing unless STRAIT_FAILPOINT is `name[:count[:pause]]`. Then the process sends itself
/// SIGKILL, or SIGSTOP with `pause`, when it reaches that name for the count-th time.
void failpoint(std::string_view name);

}  // namespace strait
