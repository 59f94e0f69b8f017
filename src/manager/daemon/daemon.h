#pragma once

#include <stop_token>

#include "engine/registry.h"
#include "manager/home.h"
#include "params/parameters.h"

namespace strait {

/// dirprm/mgr.prm, or MGR.prm.
[[nodiscard]] std::string manager_file(const Home& home);

/// The defaults when there is none.
[[nodiscard]] Parameters read_manager_file(const Home& home, bool shows_notices = false);

/// Runs the home's Manager until stopped. Its groups go on without it.
void run_manager(const Registry& registry, const Home& home, const std::stop_token& stop);

inline constexpr const char* kManagerReport = "dirrpt/MGR.rpt";

}  // namespace strait
