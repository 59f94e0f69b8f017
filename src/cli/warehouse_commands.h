#pragma once

#include "apply/layers/journal_sets.h"
#include "cli/commands.h"
#include "manager/warehouse.h"

namespace strait {

/// `strait journal` and `strait warehouse`.
class WarehouseCommands {
 public:
  explicit WarehouseCommands(const Registry& registry) : registry_(registry) {}

  void add_to(Commands& commands);

 private:
  void add_journal(Commands& commands);
  void add_set(CLI::App& command);
  int run_journal(const std::function<void(JournalSets&)>& step);
  int run_warehouse();

  const Registry& registry_;
  std::string home_ = "strait-home";
  std::string source_;
  std::string target_;
  std::string set_;
  std::string subscriber_;
  WarehouseRequest request_;
  bool json_ = false;
};

}  // namespace strait
