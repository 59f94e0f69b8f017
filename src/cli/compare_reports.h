#pragma once

#include <cstdio>
#include <nlohmann/json_fwd.hpp>

#include "verify/repair.h"

/// The results of compare and repair, for people or as JSON.
namespace strait {

[[nodiscard]] nlohmann::json comparison_json(const CompareReport& report);

void print_comparison(std::FILE* out, const CompareReport& report, bool json);
void print_repair(std::FILE* out, const RepairReport& report, bool dry_run, bool json);

/// The JSON of a run that could not start or go on.
void print_failure(const std::string& message);

}  // namespace strait
