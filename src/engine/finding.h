#pragma once

#include <string>
#include <vector>

namespace strait {

/// One result of checking a database before replication.
struct Finding {
  enum class Severity {
    note,     ///< Something Strait will do, or does not carry.
    warning,  ///< Replication works, with a risk or a loss of fidelity.
    problem,  ///< Replication cannot start.
  };

  Severity severity = Severity::problem;
  std::string message;
  std::string remedy;  ///< The statement or setting that settles it. A problem always has one.
};

[[nodiscard]] inline bool has_problem(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    if (finding.severity == Finding::Severity::problem) return true;
  }
  return false;
}

}  // namespace strait
