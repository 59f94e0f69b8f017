#include "verify/routing.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/bytes.h"
#include "mapping/expression/decimal.h"
#include "mapping/routes.h"

namespace strait {
namespace {

using Routes = std::vector<TableRoute>;

const RuleSet& captures_of(const Mapping& mapping) {
  static const RuleSet everything = rules_for_plain_copy(false);
  return mapping.captures ? *mapping.captures : everything;
}

const RuleSet& plain_applies() {
  static const RuleSet everything = rules_for_plain_copy(true);
  return everything;
}

std::vector<TableName> names_in(const std::vector<ListedTable>& tables) {
  std::vector<TableName> names;
  std::ranges::transform(tables, std::back_inserter(names), &ListedTable::name);
  return names;
}

bool drops_changes(const EventAction& action) {
  using enum EventAction::Kind;
  return action.kind == ignore || action.kind == ignore_transaction ||
         action.kind == ignore_rest_of_transaction || action.kind == discard;
}

/// Null when the rule's target follows every change to its rows.
const char* departure_of(const TableRule& rule) {
  const Toggles& on = rule.toggles;
  if (!on[Toggle::inserts]) return "IGNOREINSERTS";
  if (!on[Toggle::updates]) return "IGNOREUPDATES";
  if (!on[Toggle::deletes]) return "IGNOREDELETES";
  if (!rule.keeps_operations()) return "operations that are applied as others";
  return std::ranges::any_of(rule.events, drops_changes) ? "EVENTACTIONS that drop changes"
                                                         : nullptr;
}

void note_departure(TableRoute& route) {
  for (const TableRule* rule : {route.capture.rule, route.apply.rule}) {
    const char* departure = departure_of(*rule);
    if (departure == nullptr || route.error) continue;
    route.error = fmt::format(
        "the source's rows do not tell what the target should hold, because the statement at {} "
        "has {}",
        rule->place.text, departure);
  }
}

bool leaves_rows_alone(const TableRule& rule) {
  return !rule.has_column_map && rule.key_columns.empty() && rule.listed_columns.empty() &&
         rule.filters.empty() && rule.toggles[Toggle::trim_spaces] &&
         !rule.toggles[Toggle::trim_var_spaces];
}

void append_expression(std::string& text, const Expr& expr) {
  append_varint(text, static_cast<uint64_t>(expr.kind));
  append_sized(text, expr.qualifier);
  append_sized(text, expr.text);
  if (expr.kind == Expr::Kind::call && expr.text == "@RANGE") return;
  append_varint(text, expr.arguments.size());
  for (const Expr& argument : expr.arguments) append_expression(text, argument);
}

void append_effect(std::string& text, const RuleInFile& statement) {
  const TableRule& rule = *statement.rule;
  for (const bool flag : {rule.mirrors_columns(), rule.uses_defaults, rule.keeps_listed_columns,
                          rule.toggles[Toggle::trim_spaces], rule.toggles[Toggle::trim_var_spaces],
                          statement.file->exact_names}) {
    text += flag ? '1' : '0';
  }
  append_sized(text, statement.file->unfit.to_string());
  const auto append_all = [&](const auto& list, const auto& append) {
    append_varint(text, list.size());
    std::ranges::for_each(list, append);
  };
  const auto word = [&](const std::string& given) { append_sized(text, given); };
  const auto name = [&](const Name& given) { word(given.text); };
  const auto assignment = [&](const Assignment& given) {
    name(given.name);
    append_expression(text, given.value);
  };
  append_all(rule.column_map, assignment);
  append_all(rule.tokens, assignment);
  append_all(rule.key_columns, name);
  append_all(rule.listed_columns, name);
  append_all(rule.filters, [&](const RowFilter& filter) {
    word(filter.operations);
    append_expression(text, filter.test);
  });
  append_all(rule.matching.prefixes, word);
  append_all(rule.matching.suffixes, word);
  append_all(rule.matching.names, [&](const std::pair<Name, Name>& names) {
    name(names.first);
    name(names.second);
  });
}

Routes routes_of_pipeline(const PipelineLink& pipeline, const Mapping& mapping,
                          const std::vector<ListedTable>& sources) {
  const RuleSet& captures = captures_of(mapping);
  const RuleSet& applies = mapping.applies.empty() ? plain_applies() : *mapping.applies.front();
  const std::vector<TableName> siblings = names_in(sources);
  std::map<TableId, const ListedTable*> by_id;
  for (const ListedTable& table : sources) by_id.emplace(table.id, &table);
  Routes routes;
  for (const auto& [key, state] : pipeline.tables) {
    if (state.target.name.empty()) continue;
    const TableSchema& table = *state.schema;
    const bool is_gone = !by_id.contains(table.id);
    TableRoute& route = routes.emplace_back(
        TableRoute{.source = is_gone ? ListedTable{table.name, table.id} : *by_id.at(table.id),
                   .captured_as = table.name,
                   .target = state.target,
                   .apply = {applies.find(state.rule), &applies},
                   .state = &state,
                   .source_is_gone = is_gone});
    // A renamed table answers to both of its names.
    std::vector<Route> found = find_captures(captures, state.chosen_name(), siblings, 0);
    if (found.empty()) found = find_captures(captures, route.source.name, siblings, 0);
    if (!found.empty()) route.capture = {found.front().rule, &captures};
    if (is_gone) {
      route.error =
          "the table that the pipeline replicates was dropped on the source; run `strait "
          "replicate` again";
    } else if (route.capture.rule == nullptr || route.apply.rule == nullptr) {
      route.error =
          "its statement is no longer in the home's parameter files; run `strait replicate` again";
    } else if (state.phase < TableState::Phase::indexed) {
      route.error = "its load has not finished";
    }
  }
  return routes;
}

/// The number of each @RANGE, and of how many.
using Ranges = std::vector<std::pair<int64_t, int64_t>>;

void add_ranges(const Expr& expr, Ranges& ranges) {
  if (expr.kind == Expr::Kind::call && expr.text == "@RANGE") {
    ranges.emplace_back(whole_number(expr.arguments[0].text).value_or(0),
                        whole_number(expr.arguments[1].text).value_or(0));
  }
  for (const Expr& argument : expr.arguments) add_ranges(argument, ranges);
}

Ranges ranges_of(std::initializer_list<const TableRule*> rules) {
  Ranges ranges;
  for (const TableRule* rule : rules) {
    for (const RowFilter& filter : rule->filters) add_ranges(filter.test, ranges);
  }
  return ranges;
}

/// Whether these, which differ only in their ranges, together take every row.
bool cover_all_ranges(const std::set<Ranges>& all) {
  const auto counts = &Ranges::value_type::second;
  size_t left = all.size();
  for (const auto& [number, count] : *all.begin()) left /= static_cast<size_t>(count);
  return left > 0 && std::ranges::all_of(all, [&](const Ranges& ranges) {
           return std::ranges::equal(ranges, *all.begin(), {}, counts, counts);
         });
}

/// A table's statements in the first trail that has it.
struct Captures {
  std::vector<Route> routes;
  bool vary_by_trail = false;
};

Captures first_captures(const RuleSet& captures, const TableName& table,
                        std::span<const TableName> siblings) {
  size_t trails = 0;
  for (const TableRule& rule : captures.rules) trails = std::max(trails, rule.trail + 1);
  const auto effect_of = [&](const Route& route) {
    std::string text = route.target.display();
    append_effect(text, {route.rule, &captures});
    return std::pair(text, ranges_of({route.rule}));
  };
  Captures first;
  for (size_t trail = 0; trail < trails && captures.globs.selects(table); ++trail) {
    const std::vector<Route> found = find_captures(captures, table, siblings, trail);
    if (first.routes.empty()) first.routes = found;
    first.vary_by_trail |=
        !found.empty() && !std::ranges::equal(found, first.routes, {}, effect_of, effect_of);
  }
  return first;
}

Routes routes_of_files(const Mapping& mapping, const std::vector<ListedTable>& sources,
                       const TargetNames& names) {
  const RuleSet& captures = captures_of(mapping);
  std::vector<const RuleSet*> replicats;
  replicats.reserve(mapping.applies.size());
  for (const auto& applies : mapping.applies) replicats.push_back(applies.get());
  if (replicats.empty()) replicats.push_back(&plain_applies());
  const std::vector<TableName> siblings = names_in(sources);
  Routes routes;
  for (const ListedTable& table : sources) {
    const Captures first = first_captures(captures, table.name, siblings);
    for (const Route& capture : first.routes) {
      for (const RuleSet* applies : replicats) {
        for (const Route& apply : find_routes(*applies, capture.target, siblings, names)) {
          if (apply.target.name.empty()) continue;
          routes.push_back({table,
                            capture.target,
                            apply.target,
                            {capture.rule, &captures},
                            {apply.rule, applies}});
          if (first.vary_by_trail)
            routes.back().error =
                "the Extract's trails have it in different forms, and no file tells which of them "
                "a "
                "Replicat reads; give --params an Extract's file with one trail";
        }
      }
    }
  }
  return routes;
}

}  // namespace

bool TableRoute::makes_history() const {
  return apply.rule != nullptr && apply.rule->toggles.makes_history();
}

bool TableRoute::is_plain() const {
  return capture.rule != nullptr && apply.rule != nullptr && leaves_rows_alone(*capture.rule) &&
         leaves_rows_alone(*apply.rule) && apply.rule->mirrors_columns();
}

std::string TableRoute::effect() const {
  std::string text;
  append_sized(text, source.name.display());
  append_sized(text, captured_as.display());
  append_sized(text, target.display());
  append_effect(text, capture);
  append_effect(text, apply);
  return text;
}

Routes find_table_routes(const CompareContext& context, const std::vector<ListedTable>& sources,
                         const InspectorTraits& source_traits,
                         const std::vector<ListedTable>& targets,
                         const InspectorTraits& target_traits) {
  Routes found;
  if (context.pipeline) {
    found = routes_of_pipeline(*context.pipeline, context.mapping, sources);
  } else if (context.mapping.is_given()) {
    found = routes_of_files(context.mapping, sources,
                            {{target_traits.default_schema, target_traits.has_one_schema},
                             names_in(targets),
                             source_traits.default_schema});
  }
  Routes routes;
  std::map<std::string, std::set<Ranges>> effects;
  for (TableRoute& route : found) {
    if (!route.error) note_departure(route);
    if (!route.error) {
      std::set<Ranges>& alike = effects[route.effect()];
      const bool is_first = alike.empty();
      alike.insert(ranges_of({route.capture.rule, route.apply.rule}));
      if (!is_first) continue;
    }
    routes.push_back(std::move(route));
  }
  for (TableRoute& route : routes) {
    if (!route.error && !cover_all_ranges(effects.at(route.effect())))
      route.error =
          "the statements take only some of its ranges to this table; give --params the files of "
          "all";
  }
  return routes;
}

}  // namespace strait
