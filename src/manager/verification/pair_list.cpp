#include "manager/verification/pair_list.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

#include "manager/verification/configuration.h"
#include "mapping/binding.h"

namespace strait::verification {
namespace {

bool matches_name(const std::string& schema, const std::string& table, const TableName& name) {
  return (schema.empty() || matches_pattern(schema, name.schema, true)) &&
         (table.empty() || matches_pattern(table, name.name, true));
}

bool is_exclusion(const XmlElement& pair) { return pair["exclude"] == "true"; }

/// A target's wildcard stands for the source's whole name.
std::string filled(const std::string& pattern, const std::string& name) {
  return pattern.empty() ? name : absl::StrReplaceAll(pattern, {{"*", name}, {"%", name}});
}

class PairLister {
 public:
  PairLister(const XmlElement& group, const Survey& survey) : group_(group), survey_(survey) {
    for (const TablePair& routed : survey.routed_pairs())
      routes_.emplace(routed.source.name, routed.target);
  }

  std::vector<ListedPair> run() {
    std::vector<const XmlElement*> wildcards;
    for (const XmlElement* pair : group_.all("compare-pair")) {
      if (is_exclusion(*pair)) {
        exclusions_.push_back(pair);
      } else if (const ListedTable* source = find_source(*pair)) {
        add(*pair, *source, pair_name(*pair));
        named_sources_.insert(source->name);
      } else if (is_pattern((*pair)["source-table"] + schema(*pair, "source-schema"))) {
        wildcards.push_back(pair);
      } else {
        add_failed(*pair, "the source has no table " + source_name(*pair).display());
      }
    }
    // So that `ord%` keeps its settings beside `%`.
    std::ranges::stable_sort(wildcards, std::greater(),
                             [](const XmlElement* pair) { return (*pair)["source-table"].size(); });
    for (const XmlElement* pair : wildcards) expand(*pair);
    return std::move(pairs_);
  }

 private:
  [[nodiscard]] std::string schema(const XmlElement& pair, const char* side) const {
    return pair.has(side) ? pair[side] : group_[side];
  }

  [[nodiscard]] TableName source_name(const XmlElement& pair) const {
    const std::string given = schema(pair, "source-schema");
    return {given.empty() ? survey_.source_traits().default_schema.value_or("") : given,
            pair["source-table"]};
  }

  [[nodiscard]] const ListedTable* find_source(const XmlElement& pair) const {
    // A table that is really called `%` must not switch the wildcard off.
    return is_pattern(pair["source-table"]) ? nullptr : survey_.sources().find(source_name(pair));
  }

  static bool names_target(const XmlElement& pair) {
    const std::string table = pair["target-table"];
    return !table.empty() && table != "*" && table != "%";
  }

  [[nodiscard]] TableName target_name(const XmlElement& pair, const TableName& source) const {
    const InspectorTraits& traits = survey_.target_traits();
    const auto route = routes_.find(source);
    if (route != routes_.end() && !names_target(pair)) return route->second;
    const TableName usual =
        default_target_name(source, survey_.source_traits().default_schema.value_or(""),
                            {traits.default_schema, traits.has_one_schema});
    const std::string given = schema(pair, "target-schema");
    if (!given.empty())
      return {filled(given, source.schema), filled(pair["target-table"], source.name)};
    return {usual.schema,
            names_target(pair) ? filled(pair["target-table"], source.name) : usual.name};
  }

  void add_failed(const XmlElement& pair, std::string error) {
    pairs_.push_back({unique(pair_name(pair)), &pair, {}, std::move(error)});
  }

  /// Without a name, the pair is one of a wildcard's.
  void add(const XmlElement& pair, const ListedTable& source, std::string name,
           const std::optional<TableName>& routed = {}) {
    const TableName wanted = routed.value_or(target_name(pair, source.name));
    const ListedTable* target = survey_.targets().find(wanted);
    ListedPair listed{.element = &pair,
                      .tables = {source, target != nullptr ? target->name : wanted},
                      .is_from_wildcard = name.empty()};
    if (!compared_.emplace(source.name, listed.tables.target).second && name.empty()) return;
    // The tables of a route may be in a database that is not listed.
    if (target == nullptr && !routes_.contains(source.name))
      listed.error = "the target has no table " + wanted.display();
    if (name.empty()) {
      name = short_name(source.name, "source-schema", survey_.source_traits()) + '=' +
             short_name(listed.tables.target, "target-schema", survey_.target_traits());
    }
    listed.name = unique(std::move(name));
    pairs_.push_back(std::move(listed));
  }

  [[nodiscard]] std::string short_name(const TableName& table, const char* side,
                                       const InspectorTraits& traits) const {
    const std::string usual = group_.has(side) ? group_[side] : traits.default_schema.value_or("");
    return table.schema == usual ? table.name : table.display();
  }

  std::string unique(std::string name) {
    while (!names_.insert(name).second) name += '+';
    return name;
  }

  [[nodiscard]] bool is_filtered_out(const TableName& table) const {
    bool has_inclusions = false;
    bool is_included = false;
    for (const XmlElement* filter : filters_) {
      const bool matches = matches_name((*filter)["schema"], (*filter)["table"], table);
      if ((*filter)["type"] == "exclude" && matches) return true;
      has_inclusions |= (*filter)["type"] == "include";
      is_included |= matches;
    }
    return (has_inclusions && !is_included) ||
           std::ranges::any_of(exclusions_, [&](const XmlElement* pair) {
             return matches_name(schema(*pair, "source-schema"), (*pair)["source-table"], table);
           });
  }

  void expand(const XmlElement& pair) {
    const std::string schemas = schema(pair, "source-schema");
    const std::string tables = pair["source-table"];
    bool has_matched = false;
    const auto takes = [&](const ListedTable& table) {
      if (table.derived || !matches_name(schemas, tables, table.name)) return false;
      has_matched = true;
      return !is_filtered_out(table.name);
    };
    if (survey_.follows_routes() && !names_target(pair)) {
      for (const TablePair& routed : survey_.routed_pairs()) {
        if (takes(routed.source)) add(pair, routed.source, "", routed.target);
      }
    } else {
      for (const ListedTable& table : survey_.sources().all()) {
        if (takes(table) && !named_sources_.contains(table.name)) add(pair, table, "");
      }
    }
    if (!has_matched)
      add_failed(pair, "no table of the source matches " + TableName{schemas, tables}.display());
  }

  const XmlElement& group_;
  const Survey& survey_;
  const std::vector<const XmlElement*> filters_ = group_.all("filter");
  std::vector<const XmlElement*> exclusions_;
  std::map<TableName, TableName> routes_;
  std::set<TableName> named_sources_;
  std::set<std::pair<TableName, TableName>> compared_;
  std::set<std::string> names_;
  std::vector<ListedPair> pairs_;
};

}  // namespace

std::vector<ListedPair> list_pairs(const XmlElement& group, const Survey& survey) {
  return PairLister(group, survey).run();
}

std::vector<ListedPair> list_failed_pairs(const XmlElement& group, const std::string& error) {
  std::vector<ListedPair> pairs;
  for (const XmlElement* pair : group.all("compare-pair")) {
    if (!is_exclusion(*pair)) pairs.push_back({pair_name(*pair), pair, {}, error});
  }
  return pairs;
}

}  // namespace strait::verification
