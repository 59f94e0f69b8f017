#pragma once

#include <map>

#include "engine/source.h"
#include "manager/home.h"

namespace strait {

/// The tables of one database that ADD TRANDATA named. The home's Extracts have the source log
/// them even before a TABLE statement does, so that a table can be added as of an earlier CSN.
class Trandata {
 public:
  Trandata(Home home, const std::string& database);

  /// For each, whether it has ALLCOLS.
  [[nodiscard]] std::map<TableId, bool> list() const;

  /// Nullopt takes a table off the list.
  void update(const std::map<TableId, std::optional<bool>>& tables) const;

  /// Where a connector notes what ALLCOLS changed on that table.
  [[nodiscard]] std::string ledger_path(TableId table) const;

 private:
  Home home_;
  std::string stem_;
};

}  // namespace strait
