#include "manager/groups/trandata.h"

#include <fmt/core.h>

#include "manager/file_ledger.h"
#include "manager/groups/outputs.h"

namespace strait {

Trandata::Trandata(Home home, const std::string& database)
    : home_(std::move(home)), stem_(home_.resolve("dirchk/trandata-" + id_from(database))) {}

std::map<TableId, bool> Trandata::list() const {
  std::map<TableId, bool> tables;
  for (const auto& [id, columns] : FileLedger(home_.files(), stem_ + ".json").list(""))
    tables[std::stoull(id)] = columns == "all";
  return tables;
}

void Trandata::update(const std::map<TableId, std::optional<bool>>& tables) const {
  Ledger::Changes changes;
  for (const auto& [table, all_columns] : tables) {
    std::optional<std::string>& columns = changes[std::to_string(table)];
    if (all_columns) columns = *all_columns ? "all" : "key";
  }
  SharedLedger(home_.files(), stem_ + ".json").update(changes);
}

std::string Trandata::ledger_path(TableId table) const {
  return fmt::format("{}-{}.json", stem_, table);
}

}  // namespace strait
