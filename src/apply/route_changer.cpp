#include "apply/route_changer.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/alteration_plan.h"
#include "apply/cascade_rules.h"
#include "apply/foreign_keys.h"
#include "apply/layers/layer_tables.h"
#include "apply/reload.h"
#include "base/log.h"
#include "engine/log_only.h"
#include "engine/part_changes.h"
#include "mapping/binding.h"

namespace strait {
namespace {

/// Why a stream's consumers no longer have the table's rows, or have them under other keys.
std::optional<std::string> outdates_messages(const SchemaChange& change) {
  for (const Column& column : change.after->schema.columns) {
    const Column* origin = change.origin_of(column);
    if (origin != nullptr && origin->type != column.type &&
        !keeps_values(origin->type, column.type))
      return fmt::format("the new type of column {} may have changed its values", column.name);
  }
  const auto key_of = [](const TableSchema& schema) {
    std::set<std::string> names;
    for (const ColumnIndex index : schema.key) names.insert(schema.columns[index].name);
    return names;
  };
  if (key_of(change.before->schema) != key_of(change.after->schema)) return "its key has changed";
  return std::nullopt;
}

}  // namespace

std::vector<Route> RouteChanger::routes_for(const TableName& name) const {
  return rules_.routes_for(name, names_);
}

std::string RouteChanger::aside_ending() const {
  return fmt::format("_dropped_{}_{}", step_.transaction.csn, step_.record);
}

void RouteChanger::interrupt_load(TableId key) const {
  if (options_.interrupt_load) options_.interrupt_load(key);
}

std::optional<std::string> RouteChanger::lost_by_load(const TableState& state) const {
  const std::string name = state.target.display();
  if (rules_.is_layer(state)) return std::nullopt;
  if (!rules_.follows_source(state))
    return fmt::format("rows of {} that the source no longer has", name);
  if (state.phase == TableState::Phase::pending ||
      (state.created_by_us && !rules_.applies.ddl.keeps_dropped_columns))
    return std::nullopt;
  if (!state.created_by_us && !rules_.copies_every_row(state))
    return fmt::format("any rows that {} has beyond its filter", name);
  const std::optional<TargetTable> table = target_.describe(state.target);
  if (!table) return std::nullopt;
  std::set<const TargetColumn*> fed;
  for (const TableSchema* schema :
       {state.schema.get(), change_.after ? &change_.after->schema : state.schema.get()}) {
    for (const Column& column : schema->columns) fed.insert(find_column(*table, column.name));
  }
  if (rules_.applies.ddl.keeps_dropped_columns && change_.before && change_.after &&
      change_.table().id == state.schema->id) {
    for (const Column* column : change_.dropped_columns())
      fed.erase(find_column(*table, column->name));
  }
  for (const TargetColumn& column : table->columns) {
    if (!column.generated && !fed.contains(&column) && !rules_.map_of(state).assigns(column.name))
      return fmt::format("the values in column {} of {}, which the source does not have",
                         column.name, name);
  }
  return std::nullopt;
}

void RouteChanger::reload(TableId key, const std::string& why) {
  if (step_.is_echo) return;
  if (!can_load()) throw Error("the table needs a load", why, "");
  if (is_log_only(book_.states().at(key).definition.get()))
    throw Error("the table needs a load", why + ", and the source has no snapshots", "");
  if (rules_.applies.node)
    throw Error("the table needs a load", why + ", and a load would undo this node's own writes",
                "");
  const TableStates restarted = reload_together(target_, book_.states(), {key});
  for (const auto& [other, state] : restarted) {
    if (const auto lost = lost_by_load(book_.states().at(other)))
      throw Error("the table needs a load",
                  fmt::format("{}, and a load would delete {}", why, *lost), "");
  }
  for (const auto& [other, state] : restarted) {
    log::info(fmt::format("{} is to be loaded afresh: {}", state.schema->name.display(),
                          other == key ? why : "its rows depend on another table's load"));
    book_.put(other, state);
  }
  wants_review = true;
}

void RouteChanger::pass_over(TableId key) {
  TableState state = book_.states().at(key);
  if (!state.takes(step_.transaction.position) || change_.after->dialect.empty()) return;
  TableSchema schema = change_.after->schema;
  schema.id = state.schema->id;
  schema.name = state.schema->name;
  state.schema = std::make_shared<TableSchema>(std::move(schema));
  state.definition = std::make_shared<TableDefinition>(*change_.after);
  book_.put(key, std::move(state));
}

void RouteChanger::alter(TableId key) {
  const TableState state = book_.states().at(key);
  if (!state.takes(step_.transaction.position)) return;
  if (step_.is_echo && !cascades_of(*change_.after).empty())
    throw Error("the table cannot converge", "the other node does not log its cascades", "");
  if (step_.is_echo) return pass_over(key);
  if (change_.unlogged) return reload(key, *change_.unlogged);
  if (step_.transaction.position < state.described_by)
    return reload(key, "it was changed as its load began");
  if (can_load() && cascades_of(*change_.after) != state.cascades &&
      !change_.after->dialect.empty())
    return reload(key, "its cascading foreign keys have changed");
  SchemaChange besides_name = change_;
  besides_name.before->schema.id = change_.after->schema.id;
  besides_name.before->schema.name = change_.after->schema.name;
  if (besides_name.changes_nothing()) return pass_over(key);

  if (target_.traits().is_stream) {
    const std::optional<std::string> why = outdates_messages(change_);
    return why ? reload(key, *why) : pass_over(key);
  }
  const std::optional<TargetTable> table = target_.describe(state.target);
  if (!table && rules_.applies.ddl.ignores_missing_tables) return pass_over(key);
  if (!table) throw table_is_gone(*state.schema, state.target);
  const AlterationPlan plan =
      plan_alteration(target_, rules_, state, change_, *table,
                      {.was_begun = step_.announce(state.target), .aside = aside_ending()});
  if (plan.needs_load) return reload(key, *plan.needs_load);
  const TableAlteration& alteration = plan.alteration;
  alter_layer_table(target_, rules_.map_of(state), alteration, change_);
  pass_over(key);
  log::info(fmt::format("changed {}: {}", state.target.display(), change_.summary()));

  if (rules_.is_layer(state)) return;

  // One of our own tables also gets back the keys that a change of type put aside.
  const std::vector<ForeignKey>& keys = alteration.after.definition.foreign_keys;
  add_keys(state, state.created_by_us
                      ? keys
                      : parts_missing_from(alteration.before.definition.foreign_keys, keys,
                                           std::equal_to()));
  const auto has_new_type = [&](const Column& column) {
    const Column* origin = change_.origin_of(column);
    return origin != nullptr && origin->type != column.type;
  };
  if (std::ranges::any_of(change_.after->schema.columns, has_new_type)) restore_keys_to(state);
}

void RouteChanger::add_keys(const TableState& child, std::vector<ForeignKey> keys) {
  // A table that is still to go live gets its keys then.
  const auto takes_keys = [&](const TableState* state) {
    return state != nullptr && state->phase == TableState::Phase::live &&
           rules_.copies_every_row(*state);
  };
  if (!takes_keys(&child)) return;
  keys = keys_on_target(std::move(keys), [&](const TableName& name) {
    const TableState* parent = find_state(book_.states(), name);
    return takes_keys(parent) ? parent : nullptr;
  });
  if (keys.empty()) return;
  step_.announce(child.target);
  add_keys_or_warn(target_, {{.dialect = change_.after->dialect}, child.target}, keys);
}

void RouteChanger::restore_keys_to(const TableState& parent) {
  for (const auto& [key, child] : book_.states()) {
    if (!child.created_by_us || !child.definition || child.target == parent.target) continue;
    std::vector<ForeignKey> keys = child.definition->foreign_keys;
    std::erase_if(keys,
                  [&](const ForeignKey& other) { return other.parent != parent.schema->name; });
    add_keys(child, std::move(keys));
  }
}

}  // namespace strait
