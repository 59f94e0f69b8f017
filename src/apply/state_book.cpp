#include "apply/state_book.h"

#include <utility>

namespace strait {

std::vector<TableId> StateBook::routes_of(TableId table) const {
  std::vector<TableId> keys;
  for (const auto& [key, state] : states_) {
    if (state.schema->id == table) keys.push_back(key);
  }
  return keys;
}

std::optional<TableState> StateBook::exchange(TableId key, std::optional<TableState> state) {
  auto earlier = states_.contains(key) ? states_.extract(key) : left_.extract(key);
  if (state) (state->has_left ? left_ : states_).emplace(key, std::move(*state));
  return earlier ? std::optional(std::move(earlier.mapped())) : std::nullopt;
}

void StateBook::set(TableId key, std::optional<TableState> state) {
  undo_.try_emplace(key, exchange(key, std::move(state)));
  unwritten_.insert(key);
}

void StateBook::leave(TableId key) {
  TableState state = states_.at(key);
  state.has_left = true;
  erase(key);
  put(free_key(left_), std::move(state));
}

std::set<TableId> StateBook::write(Target& target) {
  for (const TableId key : unwritten_) {
    const TableStates& home = states_.contains(key) ? states_ : left_;
    target.save_table_state(key, home.contains(key)
                                     ? std::optional(serialize_table_state(home.at(key)))
                                     : std::nullopt);
  }
  return std::exchange(unwritten_, {});
}

void StateBook::settle() {
  std::erase_if(undo_, [&](const auto& entry) { return !unwritten_.contains(entry.first); });
}

void StateBook::roll_back() {
  for (auto& [key, state] : std::exchange(undo_, {})) exchange(key, std::move(state));
  unwritten_.clear();
}

}  // namespace strait
