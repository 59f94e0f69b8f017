#pragma once

#include "cli/commands.h"
#include "manager/cutover.h"

namespace strait {

/// `strait resync` and `strait cutover`.
class MigrationCommands {
 public:
  explicit MigrationCommands(const Registry& registry) : registry_(registry) {}

  void add_to(Commands& commands);

 private:
  int run_resync();
  int run_cutover();

  const Registry& registry_;
  std::string home_ = "strait-home";
  Globs tables_;
  CutoverOptions options_;
  double quiet_seconds_ = 2;
  bool json_ = false;
};

}  // namespace strait
