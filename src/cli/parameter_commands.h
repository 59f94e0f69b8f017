#pragma once

#include "cli/commands.h"
#include "engine/registry.h"

namespace strait {

/// `strait checkprm` and `strait defgen`.
class ParameterCommands {
 public:
  explicit ParameterCommands(const Registry& registry) : registry_(registry) {}

  void add_to(Commands& commands);

 private:
  int check();
  int write_definitions();

  const Registry& registry_;
  std::vector<std::string> files_;
  std::string home_;
  bool json_ = false;
  bool prints_reference_ = false;
};

}  // namespace strait
