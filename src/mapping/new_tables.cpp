#include "mapping/new_tables.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "mapping/routes.h"

namespace strait {
namespace {

std::string as_regex(std::string_view wildcards) {
  std::string regex;
  for (const char c : wildcards) {
    if (c == '*' || c == '?') {
      regex += c == '*' ? ".*" : ".";
      continue;
    }
    if (absl::ascii_ispunct(c)) regex += '\\';
    regex += c;
  }
  return regex;
}

std::string pattern_regex(const TablePattern& pattern) {
  return fmt::format("{}\\.{}", pattern.schema.text.empty() ? ".*" : as_regex(pattern.schema.text),
                     as_regex(pattern.table.text));
}

std::string glob_regex(const std::string& glob) { return "(.*\\.)?" + as_regex(glob); }

std::string any_regex_of(const std::vector<std::string>& regexes) {
  return fmt::format("^({})$", fmt::join(regexes, "|"));
}

void add_patterns(const RuleSet& rules, NewTables& tables) {
  std::vector<std::string> regexes;
  regexes.reserve(rules.rules.size());
  for (const TableRule& rule : rules.rules) regexes.push_back(pattern_regex(rule.source));
  tables.required_patterns.push_back(any_regex_of(std::exchange(regexes, {})));
  std::ranges::transform(rules.globs.include, std::back_inserter(regexes), glob_regex);
  if (!regexes.empty())
    tables.required_patterns.push_back(any_regex_of(std::exchange(regexes, {})));
  std::ranges::transform(rules.globs.exclude, std::back_inserter(regexes), glob_regex);
  for (const Exclusion& exclusion : rules.exclusions) {
    // One trail's exclusion says nothing of the others.
    const bool binds_all = std::ranges::all_of(rules.rules, [&](const TableRule& rule) {
      return exclusion.trail.value_or(rule.trail) == rule.trail;
    });
    if (binds_all) regexes.push_back(pattern_regex(exclusion.tables));
  }
  if (!regexes.empty()) tables.excluded_patterns.push_back(any_regex_of(regexes));
}

}  // namespace

bool logs_whole_rows(const RuleSet& captures, const RuleSet* applies) {
  const auto keeps_layer = [](const TableRule& rule) { return rule.layer != Layer::copy; };
  return captures.node || std::ranges::any_of(captures.rules, &TableRule::wants_old_rows) ||
         (applies != nullptr && std::ranges::any_of(applies->rules, keeps_layer));
}

void ask_for_definitions(SourceContext& context, const RuleSet& captures, const RuleSet* applies) {
  if (captures.node) context.mesh = captures.node->mesh;
  if (!captures.ddl.sequences.empty()) {
    context.selects_sequence = [&captures](const TableName& name) {
      return std::ranges::any_of(captures.ddl.sequences, [&](const TablePattern& pattern) {
        return pattern.matches(name, captures.exact_names);
      });
    };
  }
  if (!captures.ddl.is_given) return;
  std::set<size_t> trails;
  for (const TableRule& rule : captures.rules) trails.insert(rule.trail);
  NewTables& tables = context.ddl.emplace([&captures, applies, trails](const TableName& name) {
    if (applies != nullptr) return is_replicated(captures, *applies, name, {});
    return std::ranges::any_of(
        trails, [&](size_t trail) { return !find_captures(captures, name, {}, trail).empty(); });
  });
  tables.some_await_a_load = applies != nullptr;
  tables.log_whole_rows = logs_whole_rows(captures, applies);
  add_patterns(captures, tables);
  if (applies != nullptr) add_patterns(*applies, tables);
}

}  // namespace strait
