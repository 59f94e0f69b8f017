#include "apply/partial_transaction.h"

#include "apply/table_state.h"
#include "base/json_limits.h"
#include "model/model_json.h"

namespace strait {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartialTransaction, position, records, discards_size, layouts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LanePlan, lanes, tables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartialBatch, first, last, plan, last_lane)

std::string serialize_partial_transaction(const PartialTransaction& partial) {
  // A release that knows no batches misses the other fields, and stops.
  return (partial.batch ? nlohmann::json{{"batch", *partial.batch}} : nlohmann::json(partial))
      .dump();
}

PartialTransaction parse_partial_transaction(const TargetState& stored) try {
  const auto found = stored.tables.find(kNoTable);
  if (found == stored.tables.end()) return {};
  const auto json = parse_stored_json(found->second, "it");
  if (!json.contains("batch")) return json;
  const auto batch = json["batch"].get<PartialBatch>();
  if (batch.plan.lanes == 0) throw std::invalid_argument("its batch has no connections");
  return {.position = batch.last, .batch = batch};
} catch (const std::exception& error) {
  throw Error(
      "cannot read how far the target has come past its checkpoint", error.what(),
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
