#include "apply/foreign_keys.h"

#include <fmt/core.h>

#include "base/log.h"

namespace strait {

FindParent index_parents(const PipelineRules& rules, const TableStates& states) {
  std::map<TableName, const TableState*> by_name;
  for (const auto& [key, state] : states) {
    if (key == state.schema->id && rules.copies_every_row(state))
      by_name[state.schema->name] = &state;
  }
  return [by_name = std::move(by_name)](const TableName& name) {
    const auto found = by_name.find(name);
    return found == by_name.end() ? nullptr : found->second;
  };
}

std::vector<ForeignKey> keys_on_target(std::vector<ForeignKey> keys, const FindParent& find) {
  std::vector<ForeignKey> found;
  for (ForeignKey& key : keys) {
    const TableState* parent = find(key.parent);
    if (parent == nullptr) continue;
    key.parent = parent->target;
    found.push_back(std::move(key));
  }
  return found;
}

void add_keys_or_warn(Target& target, const TablePlan& plan, std::span<const ForeignKey> keys) {
  for (const ForeignKey& key : keys) {
    try {
      target.add_foreign_keys(plan, {&key, 1});
    } catch (const Error& error) {
      if (error.is_transient()) throw;
      log::warn(fmt::format("foreign key {} of table {} is left out on the target: {}", key.name,
                            plan.target.display(), error.cause()));
    }
  }
}

}  // namespace strait
