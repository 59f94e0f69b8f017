#pragma once

#include <stop_token>

namespace strait {

/// Turns SIGINT and SIGTERM into a stop request. A second one, or ten seconds without an
/// exit, ends the process at once with `exit_code`, which is always safe. Call it before any thread
/// starts.
[[nodiscard]] std::stop_token stop_on_signals(int exit_code);

}  // namespace strait
