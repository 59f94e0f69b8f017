#include "apply/counters.h"

#include <algorithm>

namespace strait {
namespace {

bool is_in_a_default(const TableName& sequence, const TableStates& states) {
  const auto is_it = [&](const NativeObject& object) {
    return object.kind == NativeObject::Kind::sequence && object.name.name == sequence.name &&
           (object.name.schema.empty() || object.name.schema == sequence.schema);
  };
  return std::ranges::any_of(states, [&](const auto& entry) {
    const auto& definition = entry.second.definition;
    return definition && std::ranges::any_of(definition->native_prerequisites, is_it);
  });
}

}  // namespace

std::vector<Counter> counters_on_target(const Counter& counter, const RuleSet& rules,
                                        const TableStates* states, const TargetNames& names) {
  const bool has_table = !counter.table.name.empty();
  std::vector<Route> routes;
  if (has_table && states != nullptr) {
    for (const auto& [key, state] : *states) {
      if (state.schema->name == counter.table && state.phase != TableState::Phase::pending)
        routes.push_back({rules.find(state.rule), state.target});
    }
  } else {
    routes = find_routes(rules, has_table ? counter.table : counter.sequence, {}, names);
  }
  std::vector<Counter> counters;
  for (const Route& route : routes) {
    if (!route.rule->target || route.rule->toggles.makes_history()) continue;
    Counter& mapped = counters.emplace_back(counter);
    (has_table ? mapped.table : mapped.sequence) = route.target;
    // The column leads to its sequence, which may have any name there.
    if (has_table) mapped.sequence = {};
  }
  if (states == nullptr || (has_table && !counters.empty()) ||
      !is_in_a_default(counter.sequence, *states))
    return counters;
  // A load creates it under its own name, whatever chooses and names the tables.
  static const RuleSet plain = rules_for_plain_copy(true);
  for (const Route& route : find_routes(plain, counter.sequence, {}, names)) {
    if (std::ranges::count(counters, route.target, &Counter::sequence) == 0)
      counters.push_back(
          {.sequence = route.target, .last = counter.last, .increment = counter.increment});
  }
  return counters;
}

}  // namespace strait
