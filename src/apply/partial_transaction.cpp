#include "apply/partial_transaction.h"

#include <nlohmann/json.hpp>

#include "apply/table_state.h"

namespace strait {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartialTransaction, position, records, discards_size, layouts)

std::string serialize_partial_transaction(const PartialTransaction& partial) {
  return nlohmann::json(partial).dump();
}

PartialTransaction parse_partial_transaction(const TargetState& stored) try {
  const auto found = stored.tables.find(kNoTable);
  if (found == stored.tables.end()) return {};
  return nlohmann::json::parse(found->second);
} catch (const nlohmann::json::exception& error) {
  throw Error(
      "cannot read how far the target has come in a schema change", error.what(),
      "undo any edit to Strait's list of tables, or run `strait remove` and replicate afresh");
}

std::string layout_of(const std::optional<TargetTable>& table) {
  if (!table) return {};
  std::string layout;
  for (const TargetColumn& column : table->columns)
    layout += column.name + ' ' + column.type.native + '\n';
  return layout;
}

}  // namespace strait
