#include "apply/table_state.h"

#include <nlohmann/json.hpp>

namespace strait {

NLOHMANN_JSON_SERIALIZE_ENUM(TableState::Phase, {{TableState::Phase::pending, "pending"},
                                                 {TableState::Phase::copied, "copied"},
                                                 {TableState::Phase::indexed, "indexed"},
                                                 {TableState::Phase::live, "live"}})

NLOHMANN_JSON_SERIALIZE_ENUM(ReferentialAction, {{ReferentialAction::none, "none"},
                                                 {ReferentialAction::cascade, "cascade"},
                                                 {ReferentialAction::set_null, "set null"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableName, schema, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForeignKey, columns, parent, parent_columns, on_delete,
                                   on_update)

std::string serialize_table_state(const TableState& state) {
  return nlohmann::json{{"phase", state.phase},
                        {"target_schema", state.target.schema},
                        {"target_table", state.target.name},
                        {"created_by_us", state.created_by_us},
                        {"keep_rows", state.keep_rows},
                        {"start", state.start},
                        {"cascades", state.cascades},
                        {"rule", state.rule},
                        {"source", nlohmann::json::parse(serialize_schema(*state.schema))}}
      .dump();
}

TableStates parse_table_states(const TargetState& stored) try {
  TableStates states;
  for (const auto& [id, text] : stored.tables) {
    const auto json = nlohmann::json::parse(text);
    states[id] = {json.at("phase"),
                  {json.at("target_schema"), json.at("target_table")},
                  json.at("created_by_us"),
                  json.at("keep_rows"),
                  json.at("start"),
                  std::make_shared<TableSchema>(parse_schema(json.at("source").dump())),
                  json.value("cascades", std::vector<ForeignKey>()),
                  json.value("rule", kPlainCopyKey)};
  }
  return states;
} catch (const std::exception& error) {
  throw Error("cannot read Strait's list of tables on the target", error.what(),
              "undo any edit to it, or run `strait remove` and replicate afresh");
}

void save_table_states(Target& target, const Checkpoint& checkpoint, const TableStates& changed) {
  target.begin();
  for (const auto& [id, state] : changed) target.save_table_state(id, serialize_table_state(state));
  target.commit(checkpoint, Durability::durable);
}

}  // namespace strait
