#include "apply/table_state.h"

#include <algorithm>

#include "base/json_limits.h"
#include "base/random_id.h"
#include "model/model_json.h"

namespace strait {

NLOHMANN_JSON_SERIALIZE_ENUM(TableState::Phase, {{TableState::Phase::pending, "pending"},
                                                 {TableState::Phase::copied, "copied"},
                                                 {TableState::Phase::indexed, "indexed"},
                                                 {TableState::Phase::live, "live"}})

namespace {

TableState parse_state(const nlohmann::json& json) {
  TableState state{.phase = json.at("phase"),
                   .target = TableName{json.at("target_schema"), json.at("target_table")},
                   .created_by_us = json.at("created_by_us"),
                   .keep_rows = json.at("keep_rows"),
                   .start = json.at("start"),
                   .described_by = json.value("described_by", Position()),
                   .schema = std::make_shared<TableSchema>(json.at("source").get<TableSchema>()),
                   .cascades = json.value("cascades", std::vector<ForeignKey>()),
                   .rule = json.value("rule", kPlainCopyKey),
                   .load_id = json.value("load_id", uint64_t{0}),
                   .has_left = json.value("has_left", false)};
  if (json.contains("definition"))
    state.definition = std::make_shared<TableDefinition>(json["definition"].get<TableDefinition>());
  if (json.contains("seed_start")) state.seed_start = json["seed_start"].get<uint64_t>();
  if (json.contains("chosen_as")) state.chosen_as = json["chosen_as"].get<TableName>();
  return state;
}

TableStates parse_states(const TargetState& stored, bool have_left) try {
  TableStates states;
  for (const auto& [key, text] : stored.tables) {
    if (key == kNoTable || (have_left && text.find("has_left") == text.npos)) continue;
    TableState state = parse_state(parse_stored_json(text, "it"));
    if (state.has_left == have_left) states[key] = std::move(state);
  }
  return states;
} catch (const std::exception& error) {
  throw Error("cannot read Strait's list of tables on the target", error.what(),
              "undo any edit to it, or run `strait remove` and replicate afresh");
}

}  // namespace

void TableState::set_source_name(const TableName& name) {
  if (schema->name == name) return;
  auto renamed = std::make_shared<TableSchema>(*schema);
  renamed->name = name;
  schema = std::move(renamed);
}

TableId free_key(const TableStates& states, TableId wanted) {
  while (wanted == kNoTable || states.contains(wanted))
    wanted = random_number() >> 2 | TableId{1} << 61;
  return wanted;
}

TablePlan plan_for(TableDefinition definition, const TableState& state) {
  TablePlan plan{std::move(definition), state.target};
  if (state.rule == kPlainCopyKey || state.target.name == plan.definition.schema.name.name)
    return plan;
  for (IndexDefinition& index : plan.definition.indexes)
    index.name = state.target.name + '_' + index.name;
  return plan;
}

std::optional<TargetTable> describe_route(Target& target, const TableName& name,
                                          const TableSchema& schema, const TableState& state) {
  std::optional<TargetTable> table = target.describe_for(name, schema);
  if (!table || !table->is_stream || table->unique_keys.empty() || !state.definition) return table;
  for (const IndexDefinition& index : state.definition->indexes) {
    if (index.kind == IndexDefinition::Kind::primary_key &&
        std::ranges::is_permutation(index.columns, table->unique_keys.front()))
      table->unique_keys.front() = index.columns;
  }
  return table;
}

std::string serialize_table_state(const TableState& state) {
  nlohmann::json json{{"phase", state.phase},
                      {"target_schema", state.target.schema},
                      {"target_table", state.target.name},
                      {"created_by_us", state.created_by_us},
                      {"keep_rows", state.keep_rows},
                      {"start", state.start},
                      {"cascades", state.cascades},
                      {"rule", state.rule},
                      {"source", *state.schema}};
  if (state.definition) json["definition"] = *state.definition;
  if (state.chosen_as) json["chosen_as"] = *state.chosen_as;
  if (state.described_by > state.start) json["described_by"] = state.described_by;
  if (state.load_id != 0) json["load_id"] = state.load_id;
  if (state.seed_start) json["seed_start"] = *state.seed_start;
  if (state.has_left) json["has_left"] = true;
  // So that a verifier that reads it twice also notices a change that was undone in between.
  json["write_id"] = random_number();
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

TableStates parse_table_states(const TargetState& stored) { return parse_states(stored, false); }
TableStates parse_left_tables(const TargetState& stored) { return parse_states(stored, true); }

void save_table_states(Target& target, const Checkpoint& checkpoint, const TableStates& changed) {
  target.begin();
  for (const auto& [id, state] : changed) target.save_table_state(id, serialize_table_state(state));
  target.commit(checkpoint, Durability::durable);
}

}  // namespace strait
