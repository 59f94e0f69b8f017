#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/log.h"
#include "manager/groups/own_groups.h"
#include "manager/secrets/credentials.h"
#include "params/read.h"

namespace strait {
namespace {

/// A Replicat does not know its source's tables yet, so a wildcard is taken to keep their names.
bool takes(const Parameters& group, const TableName& table) {
  const RuleSet& rules = group.rules;
  if (group.kind == FileKind::extract) {
    for (size_t trail = 0; trail < group.outputs.size(); ++trail) {
      if (!find_captures(rules, table, {}, trail).empty()) return true;
    }
    return false;
  }
  return std::ranges::any_of(rules.rules, [&](const TableRule& rule) {
    if (!rule.target) return false;
    TablePattern target = *rule.target;
    if (table.schema.empty()) target.schema = {};
    const auto names = [&](const TablePattern& source) {
      return matches_wildcards(source.table.text, table.name, true);
    };
    return target.matches(table, rules.exact_names) &&
           (!target.table.has_wildcard() ||
            (names(rule.source) &&
             (!rule.source.has_wildcard() ||
              std::ranges::none_of(rules.exclusions, names, &Exclusion::tables))));
  });
}

/// The groups of its kind that use its database.
std::vector<std::pair<GroupState, Parameters>> neighbours_of(const OwnGroup& own) {
  std::vector<std::pair<GroupState, Parameters>> neighbours;
  for (GroupState& other : load_groups(own.home)) {
    if (other.name == own.state.name || other.kind != own.state.kind || other.is_task) continue;
    try {
      const std::string path = own.home.resolve(other.file);
      Parameters parameters = read_parameters(own.home.files(), path, {own.home.path()}).parameters;
      if (open_login(own.registry, own.home, parameters.login, path).text == own.url.text)
        neighbours.emplace_back(std::move(other), std::move(parameters));
    } catch (const Error&) {
      continue;  // That group reports it when it starts.
    }
  }
  return neighbours;
}

}  // namespace

void warn_of_split_keys(const OwnGroup& own, const std::stop_token& stop) try {
  const auto neighbours = neighbours_of(own);
  if (neighbours.empty()) return;
  const auto database = own.registry.open_inspector(own.url, stop);
  for (const ListedTable& child : database->list_tables()) {
    const bool has_child = takes(own.parameters, child.name);
    const auto has_it = [&](const auto& other) { return takes(other.second, child.name); };
    if (child.derived || (!has_child && std::ranges::none_of(neighbours, has_it))) continue;
    for (const TableName& parent : database->describe(child.name).parents) {
      const bool has_parent = takes(own.parameters, parent);
      for (const auto& [other, parameters] : neighbours) {
        // Replicats that both have both tables share their rows only if they share their trail.
        const bool shares_rows =
            other.kind == GroupKind::replicat && other.input == own.state.input;
        const bool is_split =
            (has_child && takes(parameters, parent) && (!has_parent || shares_rows)) ||
            (has_parent && !has_child && takes(parameters, child.name));
        if (!is_split) continue;
        log::warn(fmt::format(
            "a foreign key ties {} to {}, and they are split between this group and {}; "
            "the target may show a row before its parent",
            child.name.display(), parent.display(), other.title()));
      }
    }
  }
} catch (const Error& error) {
  log::warn("cannot look for foreign keys that groups split: " + error.cause());
}

}  // namespace strait
