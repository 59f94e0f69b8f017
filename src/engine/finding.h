#pragma once

#include <string>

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

}  // namespace strait
