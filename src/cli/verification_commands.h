#pragma once

#include "cli/commands.h"
#include "manager/verification/agent.h"

namespace strait {

/// `strait agent`, `strait verify` and `strait veridata`.
class VerificationCommands {
 public:
  explicit VerificationCommands(const Registry& registry) : registry_(registry) {}

  void add_to(Commands& commands);

 private:
  void add_agent(Commands& commands);
  void add_settings(Commands& commands);
  int run_agent();
  int run_verify();
  [[nodiscard]] Home home() const { return Home(local_file_system(), home_).absolute(); }

  const Registry& registry_;
  std::string home_ = "strait-home";
  verification::AgentOptions agent_;
  std::vector<std::string> databases_;
  uint64_t rows_per_second_ = 0;
  uint64_t interval_seconds_ = 0;
  std::string setting_;
  std::optional<std::string> value_;
  bool json_ = false;
};

}  // namespace strait
