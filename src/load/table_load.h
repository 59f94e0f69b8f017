#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "engine/scanner.h"
#include "engine/target.h"
#include "mapping/row_guard.h"

namespace strait {

/// What the load knows of one table, and how far its workers have come with it.
struct TableLoad {
  TablePlan plan;
  bool created_by_us = false;

  /// Set for a table whose rows are to be copied.
  std::optional<TableBinding> binding;
  GuardRules guard_rules;
  std::vector<TablePart> parts;
  bool native = false;  ///< The source's bulk format is the target's.

  std::atomic<size_t> tasks_left = 0;
  std::atomic<uint64_t> rows = 0;
  std::atomic<uint64_t> altered_values = 0;
};

}  // namespace strait
