#include "manager/table_choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/random_id.h"

namespace strait {
namespace {

using Phase = TableState::Phase;
using Severity = Finding::Severity;

bool has_wildcard(const std::string& glob) { return glob.find_first_of("*?[") != glob.npos; }

}  // namespace

bool is_replicated(const RuleSet& captures, const RuleSet& applies, const TableName& name,
                   std::span<const TableName> siblings) {
  return !find_captures(captures, name, siblings, 0).empty() &&
         std::ranges::any_of(find_routes(applies, name, siblings, TargetNames({}, {}, {})),
                             [](const Route& route) { return route.rule->target.has_value(); });
}

TableChoice::TableChoice(Source& source, TableRequest request)
    : source_(source),
      request_(std::move(request)),
      rules_{request_.captures, request_.applies},
      all_(source.catalog().list_tables()),
      all_names_(all_.size()) {
  std::ranges::transform(all_, all_names_.begin(), &TableEntry::name);
  choose();
  std::vector<TableId> ids(chosen_.size());
  std::ranges::transform(chosen_, ids.begin(), &TableEntry::id);
  std::ranges::move(source.check(ids), std::back_inserter(findings_));
}

void TableChoice::problem(std::string message, std::string remedy) {
  findings_.push_back({Severity::problem, std::move(message), std::move(remedy)});
}

const TableEntry* TableChoice::find(TableId id) const {
  const auto found = std::ranges::find(all_, id, &TableEntry::id);
  return found == all_.end() ? nullptr : &*found;
}

void TableChoice::choose() {
  for (const TableEntry& entry : all_) {
    if (!is_replicated(rules_.captures, rules_.applies, entry.name, all_names_)) continue;
    if (!entry.why_not_capturable) {
      chosen_.push_back(entry);
      continue;
    }
    const bool asked_for =
        std::ranges::any_of(rules_.applies.globs.include,
                            [&](const auto& glob) {
                              return !has_wildcard(glob) && matches_table(glob, entry.name);
                            }) ||
        std::ranges::any_of(rules_.applies.rules, [&](const TableRule& rule) {
          return !rule.source.has_wildcard() && rule.source.matches(entry.name, false);
        });
    findings_.push_back({asked_for ? Severity::problem : Severity::warning,
                         fmt::format("{} cannot be replicated: {}", entry.name.display(),
                                     *entry.why_not_capturable),
                         fmt::format("leave it out with --exclude {}", entry.name.display())});
  }
}

void TableChoice::check_globs(const TableStates& stored) {
  std::vector<TableName> known = all_names_;
  known.reserve(known.size() + stored.size());
  for (const auto& [key, state] : stored) known.push_back(state.schema->name);
  const auto check = [&](const char* option, const std::vector<std::string>& globs,
                         const std::vector<std::string>& earlier, bool wildcard_may_miss) {
    for (const std::string& glob : globs) {
      if (std::ranges::count(earlier, glob) > 0 ||
          std::ranges::any_of(known,
                              [&](const TableName& name) { return matches_table(glob, name); }))
        continue;
      findings_.push_back(
          {wildcard_may_miss && has_wildcard(glob) ? Severity::warning : Severity::problem,
           fmt::format("{} {} matches no table on the source", option, glob),
           "check its spelling and letter case; write a name as table or schema.table"});
    }
  };
  check("--tables", rules_.applies.globs.include, request_.earlier_filter.include, false);
  check("--exclude", rules_.applies.globs.exclude, request_.earlier_filter.exclude, true);
  check("--reload", request_.reload, {}, false);
  // A misspelt name would leave its table to a wildcard, unmasked and unfiltered.
  for (const RuleSet* rules : {&rules_.captures, &rules_.applies}) {
    std::ranges::move(unmatched_statements(*rules, known), std::back_inserter(findings_));
  }
  for (const TableRule& rule : rules_.applies.rules) {
    for (const TableName& name : all_names_) {
      const auto is_chosen = [&] {
        return std::ranges::count(chosen_, name, &TableEntry::name) > 0;
      };
      if (rule.target || rule.source.has_wildcard() ||
          !rule.source.matches(name, rules_.applies.exact_names) || is_chosen())
        continue;
      problem(fmt::format("the statement at {} watches {}, which is not replicated",
                          rule.place.text, name.display()),
              "give the table a MAP too");
    }
  }
  if (chosen_.empty() && stored.empty() && !has_problem(findings_)) {
    problem("there is no table to replicate",
            "check the database name in the source's URL, and --tables and --exclude");
  }
}

void TableChoice::match_with(Target& target, const TableStates& stored) {
  const TargetTraits traits = target.traits();
  if (traits.database_identity == source_.catalog().database_identity()) {
    problem("the source and the target are the same database", "give another URL for the target");
    return;
  }
  const TargetNames names(traits, target.list_tables(), source_.catalog().default_schema());
  // Routes that are as they were come first, so that none takes another's statement.
  const auto is_unchanged = [&](const TableState& state) {
    return std::ranges::any_of(routes_of(state.schema->name, names), [&](const Route& route) {
      return route.rule->key == state.rule && route.target == state.target;
    });
  };
  for (const bool unchanged : {true, false}) {
    for (const auto& [key, state] : stored) {
      if (is_unchanged(state) == unchanged) carry_over(key, state, names);
    }
  }
  for (const TableEntry& entry : chosen_) add_routes(entry, names);
  if (states_.empty() && !has_problem(findings_)) {
    problem("there is no table left to replicate", "widen the choice, or run `strait remove`");
  }
  std::set<TableId> in_use;
  for (const auto& [key, state] : states_) in_use.insert(state.schema->id);
  std::erase_if(rules_.tables, [&](const auto& table) { return !in_use.contains(table.first); });
  check_names(target);
  check_target(target, stored);
}

const TableRule* TableChoice::capture_rule(const TableName& name) const {
  const std::vector<Route> routes = find_captures(rules_.captures, name, all_names_, 0);
  return routes.empty() ? nullptr : routes.front().rule;
}

std::vector<Route> TableChoice::routes_of(const TableName& name, const TargetNames& names) const {
  std::vector<Route> routes = find_routes(rules_.applies, name, all_names_, names);
  std::erase_if(routes, [](const Route& route) { return !route.rule->target; });
  return routes;
}

/// The statement that a stored route goes on under, or null. A renamed table answers to both of
/// its names, and keeps its target.
const TableRule* TableChoice::claim_route(const TableState& state, const TableEntry* entry,
                                          const TargetNames& names) {
  const TableId id = state.schema->id;
  std::vector<Route> routes;
  for (const TableName& name :
       {state.schema->name, entry != nullptr ? entry->name : state.schema->name}) {
    if (matches_any(rules_.applies.globs.exclude, name)) return nullptr;
    std::ranges::move(routes_of(name, names), std::back_inserter(routes));
    if (const TableRule* rule = capture_rule(name);
        rule != nullptr && rules_.capture_rules.emplace(id, rule).second)
      rules_.tables[id] = name;
  }
  std::erase_if(routes, [&](const Route& route) { return claimed_.contains({id, route.rule}); });
  const auto likeness = [&](const Route& route) {
    return (route.target == state.target ? 2 : 0) + (route.rule->key == state.rule ? 1 : 0);
  };
  const auto best = std::ranges::max_element(routes, {}, likeness);
  if (best == routes.end() || likeness(*best) == 0 || !rules_.capture_rules.contains(id))
    return nullptr;
  claimed_.emplace(id, best->rule);
  return best->rule;
}

void TableChoice::carry_over(TableId key, TableState state, const TargetNames& names) {
  const TableName known_as = state.schema->name;
  const TableId id = state.schema->id;
  const TableEntry* entry = find(id);
  const TableRule* rule = claim_route(state, entry, names);
  if (rule != nullptr) state.rule = rule->key;
  if (matches_any(request_.reload, known_as) ||
      (entry != nullptr && matches_any(request_.reload, entry->name))) {
    state.phase = Phase::pending;
    state.keep_rows = false;
  }
  // A reload follows the name when another table has taken it.
  const auto successor = std::ranges::find(chosen_, known_as, &TableEntry::name);
  const bool succeeded = state.phase == Phase::pending && successor != chosen_.end() &&
                         successor->id != id && !claimed_.contains({successor->id, rule});
  // A dropped table keeps its place until apply reaches the drop, and stops there.
  if (rule != nullptr && !succeeded && (entry != nullptr || state.phase == Phase::live)) {
    states_[key] = std::move(state);
    return;
  }
  released_.push_back(key);
  if (rule == nullptr || !succeeded) return;
  claimed_.erase({id, rule});
  claimed_.emplace(successor->id, rule);
  successors_.emplace_back(successor->id, std::move(state));
}

/// Under the table's id, unless another of its routes has that.
TableId TableChoice::add_state(const TableEntry& entry, TableState state) {
  if (rules_.capture_rules.emplace(entry.id, capture_rule(entry.name)).second)
    rules_.tables[entry.id] = entry.name;
  state.schema = rules_.captured(source_.catalog().describe(entry.id).schema);
  TableId key = entry.id;
  while (states_.contains(key)) key = random_number() >> 2 | TableId{1} << 61;
  states_[key] = std::move(state);
  return key;
}

void TableChoice::add_routes(const TableEntry& entry, const TargetNames& names) {
  for (const auto& [id, state] : successors_) {
    if (id == entry.id) add_state(entry, state);
  }
  // A rename must not bring a table under a wildcard that its own statement kept it from.
  const auto known = rules_.tables.find(entry.id);
  const TableName old_name = known == rules_.tables.end() ? entry.name : known->second;
  for (const Route& route : routes_of(entry.name, names)) {
    const TablePattern& source = route.rule->source;
    if (old_name != entry.name && source.has_wildcard() &&
        source.matches(old_name, rules_.applies.exact_names) &&
        std::ranges::count(routes_of(old_name, names), route.rule, &Route::rule) == 0)
      continue;
    if (claimed_.emplace(entry.id, route.rule).second)
      new_.insert(add_state(entry, {.target = route.target, .rule = route.rule->key}));
  }
}

}  // namespace strait
