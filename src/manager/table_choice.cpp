#include "manager/table_choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/cascade_rules.h"
#include "mapping/binding.h"
#include "mapping/lossy_columns.h"

namespace strait {
namespace {

using Phase = TableState::Phase;
using Severity = Finding::Severity;

bool has_wildcard(const std::string& glob) { return glob.find_first_of("*?[") != glob.npos; }

}  // namespace

TableChoice::TableChoice(Source& source, TableRequest request)
    : source_(source), request_(std::move(request)), all_(source.catalog().list_tables()) {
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
    if (!request_.filter.selects(entry.name)) continue;
    if (!entry.why_not_capturable) {
      chosen_.push_back(entry);
      continue;
    }
    const bool asked_for = std::ranges::any_of(request_.filter.include, [&](const auto& glob) {
      return !has_wildcard(glob) && matches_table(glob, entry.name);
    });
    findings_.push_back({asked_for ? Severity::problem : Severity::warning,
                         fmt::format("{} cannot be replicated: {}", entry.name.display(),
                                     *entry.why_not_capturable),
                         fmt::format("leave it out with --exclude {}", entry.name.display())});
  }
}

void TableChoice::check_globs(const TableStates& stored) {
  const auto check = [&](const char* option, const std::vector<std::string>& globs,
                         const std::vector<std::string>& earlier, bool wildcard_may_miss) {
    for (const std::string& glob : globs) {
      if (std::ranges::count(earlier, glob) > 0 ||
          std::ranges::any_of(all_, [&](const auto& t) { return matches_table(glob, t.name); }) ||
          std::ranges::any_of(
              stored, [&](const auto& t) { return matches_table(glob, t.second.schema->name); })) {
        continue;
      }
      findings_.push_back(
          {wildcard_may_miss && has_wildcard(glob) ? Severity::warning : Severity::problem,
           fmt::format("{} {} matches no table on the source", option, glob),
           "check its spelling and letter case; write a name as table or schema.table"});
    }
  };
  check("--tables", request_.filter.include, request_.earlier_filter.include, false);
  check("--exclude", request_.filter.exclude, request_.earlier_filter.exclude, true);
  check("--reload", request_.reload, {}, false);
  if (chosen_.empty() && stored.empty() && !has_problem(findings_)) {
    problem("there is no table to replicate",
            "check the database name in the source's URL, and --tables and --exclude");
  }
}

void TableChoice::match_with(Target& target, const TableStates& stored) {
  if (target.traits().database_identity == source_.catalog().database_identity()) {
    problem("the source and the target are the same database", "give another URL for the target");
    return;
  }
  for (const auto& [id, state] : stored) carry_over(id, state);
  for (const TableEntry& entry : chosen_) {
    if (!states_.contains(entry.id)) add(target, entry);
  }
  if (states_.empty() && !has_problem(findings_)) {
    problem("there is no table left to replicate", "widen the choice, or run `strait remove`");
  }
  check_names(target);
  check_target(target);
}

void TableChoice::carry_over(TableId id, TableState state) {
  // A renamed table answers to both of its names.
  const TableName known_as = state.schema->name;
  const TableEntry* entry = find(id);
  const auto named_by = [&](const std::vector<std::string>& globs) {
    return matches_any(globs, known_as) || (entry != nullptr && matches_any(globs, entry->name));
  };
  const TableFilter& filter = request_.filter;
  const bool wanted =
      (filter.include.empty() || named_by(filter.include)) && !named_by(filter.exclude);
  if (named_by(request_.reload)) {
    state.phase = Phase::pending;
    state.keep_rows = false;
  }
  // A reload follows the name when another table has taken it.
  const auto successor = std::ranges::find(chosen_, known_as, &TableEntry::name);
  const bool succeeded = state.phase == Phase::pending && successor != chosen_.end() &&
                         successor->id != id && !states_.contains(successor->id);
  // A dropped table keeps its place until apply reaches the drop, and stops there.
  if (wanted && !succeeded && (entry != nullptr || state.phase == Phase::live)) {
    states_[id] = std::move(state);
    return;
  }
  released_.push_back(id);
  if (wanted && succeeded) {
    state.schema = std::make_shared<TableSchema>(source_.catalog().describe(successor->id).schema);
    states_[successor->id] = std::move(state);
  }
}

void TableChoice::add(Target& target, const TableEntry& entry) {
  TableState& state = states_[entry.id];
  state.target =
      default_target_name(entry.name, source_.catalog().default_schema(), target.traits());
  state.schema = std::make_shared<TableSchema>(source_.catalog().describe(entry.id).schema);
  new_.insert(entry.id);
}

void TableChoice::check_names(Target& target) {
  std::map<std::string, const TableState*> taken;
  for (const auto& [id, state] : states_) {
    const auto [other, is_first] = taken.emplace(target.name_key(state.target), &state);
    if (is_first) continue;
    const std::string name = state.schema->name.display();
    if (other->second->schema->name == state.schema->name) {
      problem(fmt::format("{} was dropped or renamed on the source, and another table has its name",
                          name),
              fmt::format("run the same command with --reload {}", name));
    } else {
      problem(fmt::format("{} and {} would both go to {} on the target", name,
                          other->second->schema->name.display(), state.target.display()),
              "leave one out with --exclude, or rename it");
    }
  }
}

void TableChoice::check_target(Target& target) {
  std::vector<TablePlan> plans;
  for (const auto& [id, state] : states_) {
    if (find(id) != nullptr) plans.push_back({source_.catalog().describe(id), state.target});
  }
  const std::vector<Finding> of_target = target.check(plans);
  findings_.insert(findings_.end(), of_target.begin(), of_target.end());
  if (has_problem(of_target)) return;

  LossyColumns lossy;
  for (const TablePlan& plan : plans) {
    const TableSchema& schema = plan.definition.schema;
    if (states_.at(schema.id).phase != Phase::pending) continue;
    const std::vector<ColumnType> types = check_table_to_load(target, plan);
    if (!types.empty()) lossy.add(schema, types);
  }
  std::ranges::move(lossy.findings(request_.unfit), std::back_inserter(findings_));
  for (const TablePlan& plan : plans) {
    std::ranges::move(check_cascades(target, plan, states_, request_.unfit),
                      std::back_inserter(findings_));
  }
}

/// Returns the types that its columns have, or will have, on the target; none after a problem.
std::vector<ColumnType> TableChoice::check_table_to_load(Target& target, const TablePlan& plan) {
  const TableSchema& schema = plan.definition.schema;
  TableState& state = states_.at(schema.id);
  const auto table = target.describe(state.target);
  if (new_.contains(schema.id)) {
    state.created_by_us = !table;
    if (table && target.has_rows(state.target)) settle_existing_rows(state);
  }
  if (!table) return target.types_to_create(plan);
  std::vector<ColumnType> types;
  try {
    const TableBinding binding = bind_table(target, std::make_shared<TableSchema>(schema), *table);
    for (const size_t index : binding.target_index) types.push_back(table->columns[index].type);
  } catch (const Error& unfit) {
    if (unfit.is_transient()) throw;
    problem(fmt::format("{}: {}", unfit.failure(), unfit.cause()),
            unfit.remedy() + "; or drop the table there, and Strait creates it");
  }
  return types;
}

void TableChoice::settle_existing_rows(TableState& state) {
  state.keep_rows = request_.existing_rows == ExistingRows::keep;
  if (request_.existing_rows != ExistingRows::refuse) return;
  problem(fmt::format("{} on the target already has rows", state.target.display()),
          "add --existing-rows replace to delete them and load afresh, or --existing-rows keep if "
          "they equal the source's and nothing writes to it");
}

}  // namespace strait
