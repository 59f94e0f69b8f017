#pragma once

#include "base/error.h"
#include "manager/home.h"
#include "manager/verification/run.h"

/// Asks the Server in a home's Manager. Each throws a transient Error when that cannot be reached.
namespace strait::verification {

[[nodiscard]] uint64_t submit_run(const Home& home, const RunRequest& request);

void cancel_run(const Home& home, uint64_t id);

/// Returns whether the run has ended, within `timeout`.
[[nodiscard]] bool await_run(const Home& home, uint64_t id, std::chrono::seconds timeout);

/// After a change of settings or configuration. It only warns of failure, as Manager also reads
/// them when it starts.
void tell_manager_to_reload(const Home& home);

}  // namespace strait::verification
