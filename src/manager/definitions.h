#pragma once

#include "engine/registry.h"
#include "manager/home.h"

namespace strait {

/// Runs a DEFGEN file: writes the layouts of its tables, in the form that GoldenGate's has.
void generate_definitions(const Registry& registry, const Home& home, const std::string& path);

}  // namespace strait
