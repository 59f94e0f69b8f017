#include "apply/table_router.h"

#include <fmt/core.h>

#include "apply/cascade_rules.h"
#include "mapping/binding.h"

namespace strait {

TableRouter::TableRouter(Target& target, const TableStates& states, const UnfitPolicy& policy)
    : target_(target),
      states_(states),
      policy_(policy),
      planner_(target),
      cascader_(states, planner_, [this](TableId id) -> ChangePlanner::Table& {
        Destination& to = destinations_.at(id);
        return to.table ? *to.table : open(to, to.state.schema);
      }) {
  for (const auto& [id, state] : states) {
    destinations_[id] = {.state = state, .cascades = cascader_.graph().find(id)};
  }
}

void TableRouter::flush() {
  cascader_.settle();
  planner_.flush();
}

void TableRouter::use_schemas(const std::shared_ptr<const SchemaSet>& schemas) {
  if (schemas == schemas_ || !schemas) return;
  schemas_ = schemas;
  by_slot_.clear();
  for (const SchemaRef& schema : *schemas) {
    const auto found = schema ? destinations_.find(schema->id) : destinations_.end();
    by_slot_.push_back(found == destinations_.end() ? nullptr : &found->second);
  }
}

TableRouter::Destination* TableRouter::destination(SchemaSlot slot, std::string_view position) {
  Destination* to = by_slot_[slot];
  return to != nullptr && position >= to->state.start ? to : nullptr;
}

bool TableRouter::route(const Record& record, std::string_view position, ApplyMode mode) {
  if (record.kind == RecordKind::truncate) return truncate(record, position);
  Destination* to = destination(record.slot, position);
  if (to == nullptr) return false;
  const SchemaRef& schema = (*schemas_)[record.slot];
  if (record.kind == RecordKind::diverge) {
    throw Error(fmt::format("the copy of {} no longer follows the source", schema->name.display()),
                std::string(record.text),
                fmt::format("run the same command with --reload {0} to copy the table afresh, or "
                            "with --exclude {0} to stop replicating it",
                            schema->name.display()));
  }
  if (record.kind == RecordKind::reshape) {
    accept(*to, schema);
    return false;
  }
  ChangePlanner::Table& table = to->bound == schema ? *to->table : bind(*to, schema);
  if (to->cascades != nullptr) {
    cascader_.add(*to->cascades, record, position, mode);
  } else {
    planner_.add(table, planner_.prepare(table, record), mode);
  }
  return true;
}

void TableRouter::accept(Destination& to, const SchemaRef& schema) {
  if (same_columns(*to.state.schema, *schema)) return;
  close(to);
  require_mirrored_change(target_, *to.state.schema, *schema, to.state.target);
  to.state.schema = schema;
  target_.save_table_state(schema->id, serialize_table_state(to.state));
  reshaped_.push_back(schema->id);
}

ChangePlanner::Table& TableRouter::bind(Destination& to, const SchemaRef& schema) {
  // Each trail file repeats its schemas, so a new pointer is seldom a new version.
  if (!to.bound || *to.bound != *schema) {
    accept(to, schema);
    if (to.table) close(to);
    open(to, schema);
  }
  to.bound = schema;
  return *to.table;
}

void TableRouter::close(Destination& to) {
  flush();
  cascader_.graph().forget_bindings();
  to.bound.reset();
  to.table.reset();
}

ChangePlanner::Table& TableRouter::open(Destination& to, const SchemaRef& schema) {
  TableBinding binding = bind_table(target_, schema, to.state.target);
  const GuardRules rules = guard_rules(states_, to.state, policy_, binding.match_is_unique);
  to.table = planner_.open(std::move(binding), rules);
  to.bound = schema;
  return *to.table;
}

bool TableRouter::truncate(const Record& record, std::string_view position) {
  std::vector<TableName> names;
  for (const SchemaSlot slot : record.slots) {
    if (const Destination* to = destination(slot, position)) names.push_back(to->state.target);
  }
  if (names.empty()) return false;
  flush();
  target_.truncate(names);
  return true;
}

void TableRouter::report_accepted_schemas(TableStates& states) {
  for (const TableId id : reshaped_) states.at(id).schema = destinations_.at(id).state.schema;
  reshaped_.clear();
}

}  // namespace strait
