#include "apply/reload.h"

#include <algorithm>
#include <set>

#include "apply/cascade_rules.h"
#include "base/random_id.h"

namespace strait {
namespace {

bool is_to_be_cleared(const TableState& state) {
  return state.phase == TableState::Phase::pending && !state.keep_rows;
}

std::vector<TableId> sharing_with_pending_tables(const TableStates& states) {
  std::set<TableName> cleared;
  for (const auto& [key, state] : states) {
    if (is_to_be_cleared(state)) cleared.insert(state.target);
  }
  std::vector<TableId> sharers;
  for (const auto& [key, state] : states) {
    if (cleared.contains(state.target) && !is_to_be_cleared(state)) sharers.push_back(key);
  }
  return sharers;
}

}  // namespace

TableState awaiting_load(TableState state) {
  state.phase = TableState::Phase::pending;
  state.keep_rows = false;
  state.cascades.clear();
  state.load_id = random_number() >> 12 | 1;
  return state;
}

std::vector<TableId> linked_to_pending_tables(Target& target, const TableStates& states) {
  if (!target.traits().checks_foreign_keys) return {};
  std::map<std::string, TableId> by_name;
  std::vector<TableId> reached;
  for (const auto& [id, state] : states) {
    if (state.keep_rows && state.phase != TableState::Phase::live) continue;
    by_name[target.name_key(state.target)] = id;
    if (state.phase == TableState::Phase::pending) reached.push_back(id);
  }
  const size_t pending = reached.size();
  if (pending == 0 || pending == by_name.size()) return {};

  std::map<TableId, std::vector<TableId>> links;
  for (const auto& [key, id] : by_name) {
    const std::optional<TargetTable> table = target.describe(states.at(id).target);
    if (!table) continue;
    for (const TableName& name : table->checked_parents) {
      const auto parent = by_name.find(target.name_key(name));
      if (parent == by_name.end()) continue;
      links[id].push_back(parent->second);
      links[parent->second].push_back(id);
    }
  }
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const TableId linked : links[reached[i]]) {
      if (std::ranges::count(reached, linked) == 0) reached.push_back(linked);
    }
  }
  return {reached.begin() + pending, reached.end()};
}

std::vector<TableId> dragged_along(TableStates states) {
  std::vector<TableId> dragged;
  for (;;) {
    std::vector<TableId> more = reached_from_pending_tables(states);
    if (more.empty()) more = sharing_with_pending_tables(states);
    if (more.empty()) return dragged;
    for (const TableId key : more) states.at(key) = awaiting_load(states.at(key));
    dragged.insert(dragged.end(), more.begin(), more.end());
  }
}

TableStates reload_together(Target& target, TableStates states, std::vector<TableId> keys) {
  TableStates restarted;
  while (!keys.empty()) {
    for (const TableId key : keys) restarted[key] = states.at(key) = awaiting_load(states.at(key));
    keys = dragged_along(states);
    if (keys.empty()) keys = linked_to_pending_tables(target, states);
  }
  return restarted;
}

}  // namespace strait
