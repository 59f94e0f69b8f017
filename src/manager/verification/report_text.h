#pragma once

#include <span>

#include "manager/verification/configuration.h"
#include "manager/verification/run.h"
#include "verify/report.h"

/// The reports that a run files, and what vericom prints of it.
namespace strait::verification {

using Labelled = std::vector<std::pair<std::string, std::string>>;

/// What only a pair's report keeps.
struct PairDetail {
  Labelled parameters;
  std::optional<CompareReport> found;
  std::vector<std::string> remarks;
};

[[nodiscard]] std::string pair_report(const Run& run, const PairResult& pair,
                                      const PairDetail& detail);

/// `title` is `Job` or `Group`.
[[nodiscard]] std::string summary_report(const Run& run, const std::string& title,
                                         const Labelled& parameters,
                                         std::span<const PairResult> pairs);

/// From the start time to the completion status.
[[nodiscard]] std::string run_summary(const Run& run, const std::string& report_path);

}  // namespace strait::verification
