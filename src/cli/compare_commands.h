#pragma once

#include "cli/commands.h"
#include "engine/registry.h"
#include "verify/options.h"

namespace strait {

/// `strait compare` and `strait repair`.
class CompareCommands {
 public:
  explicit CompareCommands(const Registry& registry) : registry_(registry) {}

  void add_to(Commands& commands);

 private:
  void add_shared_options(CLI::App& command);
  void add_pairing_options(CLI::App& command);
  int run(const CLI::App& command, bool repairing);
  void approve(const std::vector<std::string>& mass_deletes) const;

  const Registry& registry_;
  const CLI::App* compare_ = nullptr;
  const CLI::App* repair_ = nullptr;

  std::string source_;
  std::string target_;
  std::string home_ = "strait-home";
  std::vector<std::string> parameter_files_;
  std::string results_;
  CompareOptions options_;
  double latency_seconds_ = 10;
  double stall_seconds_ = 60;
  std::string digests_ = "auto";
  bool json_ = false;
  bool dry_run_ = false;
  bool confirmed_ = false;
  bool allow_mass_delete_ = false;
};

}  // namespace strait
