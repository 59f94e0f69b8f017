#include "manager/verification/pair_options.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace strait::verification {
namespace {

constexpr size_t kShownRows = 1000;

void add_format(Tolerance& tolerance, const XmlElement& element) {
  if (element.has("precision")) tolerance.precision = std::stoi(element["precision"]);
  if (element.has("scale")) tolerance.scale = std::stoi(element["scale"]);
  if (element.has("timezone")) tolerance.time_zone = element["timezone"];
  if (element.has("format")) tolerance.empty_as_null = element["format"] == "string_en";
}

void add_connection_formats(Tolerance& tolerance, const XmlElement& connection,
                            const ColumnType& type) {
  std::string bare = type.native;
  if (const size_t open = bare.find('('); open != bare.npos)
    bare.erase(open, bare.find(')') + 1 - open);
  for (const XmlElement* format : connection.all("conn-properties")) {
    const std::string name = (*format)["datatype-name"];
    if (equal_ignoring_case(name, bare) || equal_ignoring_case(name, type.native))
      add_format(tolerance, *format);
  }
  tolerance.trim |= connection["truncate-spaces"] == "true" && type.logical == LogicalType::text;
}

const InspectedColumn* find_column(const InspectedTable& table, const std::string& name) {
  auto found = std::ranges::find(table.columns, name, &InspectedColumn::name);
  if (found == table.columns.end()) {
    found = std::ranges::find_if(
        table.columns, [&](const auto& one) { return equal_ignoring_case(one.name, name); });
  }
  return found == table.columns.end() ? nullptr : &*found;
}

/// Turns a pair's elements, whose names may be in any letter case, into rules for exact names.
class ColumnRules {
 public:
  ColumnRules(CompareOptions& options, const XmlElement& pair, InspectedTable source,
              InspectedTable target)
      : options_(options), pair_(pair), source_(std::move(source)), target_(std::move(target)) {}

  void add(const XmlElement& source_connection, const XmlElement& target_connection) {
    read_listed_columns();
    std::set<std::string> taken;
    for (const InspectedColumn& column : source_.columns) {
      const XmlElement* listed = listed_[column.name];
      const InspectedColumn* other = partner_of(column);
      if (other != nullptr) taken.insert(other->name);
      if (is_left_out(column.name, listed != nullptr || is_in_own_key(column.name))) {
        options_.pairing.excluded_columns.push_back(literal_glob(column.name));
      }
      if (listed != nullptr && other == nullptr) require(target_, column.name);
      if (other == nullptr) continue;
      if (other->name != column.name)
        options_.pairing.column_names.push_back({literal_glob(column.name), other->name});
      Tolerance tolerance;
      add_connection_formats(tolerance, source_connection, column.type);
      add_connection_formats(tolerance, target_connection, other->type);
      if (listed != nullptr) add_format(tolerance, *listed);
      if (tolerance != Tolerance())
        options_.pairing.tolerances.push_back({literal_glob(column.name), to_string(tolerance)});
    }
    for (const InspectedColumn& column : target_.columns) {
      if (!taken.contains(column.name) && find_column(source_, column.name) == nullptr &&
          is_left_out(column.name, false))
        options_.pairing.excluded_columns.push_back(literal_glob(column.name));
    }
    if (options_.delta) read_delta_columns();
  }

 private:
  static const InspectedColumn& require(const InspectedTable& table, const std::string& name) {
    if (const InspectedColumn* column = find_column(table, name)) return *column;
    throw Error("cannot compare", fmt::format("{} has no column {}", table.name.display(), name),
                "correct the name in the compare pair");
  }

  void read_listed_columns() {
    std::vector<std::string> key;
    for (const XmlElement& child : pair_.children) {
      if (child.name == "excluded-column" && !is_pattern(child["name"]) &&
          find_column(target_, child["name"]) == nullptr)
        require(source_, child["name"]);
      if (child.name == "colfilter" && child["type"] == "include") require_matches(child);
      if (child.name != "column" && child.name != "key-column") continue;
      const std::string& name = require(source_, child["source-name"]).name;
      listed_[name] = &child;
      if (child.name == "key-column" || child["type"] == "key") key.push_back(name);
      options_.literal |= child["type"] == "literal";
    }
    if (!key.empty()) options_.pairing.keys = {{"*", absl::StrJoin(key, ",")}};
  }

  /// A misspelt name would leave its column unchecked.
  void require_matches(const XmlElement& filter) const {
    for (const XmlElement& entry : filter.children) {
      const auto matches = [&](const InspectedColumn& column) {
        return matches_pattern(entry["name"], column.name, true);
      };
      if (std::ranges::none_of(source_.columns, matches) &&
          std::ranges::none_of(target_.columns, matches))
        require(source_, entry["name"]);
    }
  }

  /// Without its key, rows that have swapped their values would pass for equal.
  [[nodiscard]] bool is_in_own_key(const std::string& column) const {
    const auto& keys = source_.keys.empty() ? target_.keys : source_.keys;
    return options_.pairing.keys.empty() && !keys.empty() &&
           std::ranges::any_of(keys.front(), [&](const std::string& name) {
             return equal_ignoring_case(name, column);
           });
  }

  const InspectedColumn* partner_of(const InspectedColumn& column) {
    const XmlElement* listed = listed_[column.name];
    if (listed != nullptr && listed->has("target-name"))
      return &require(target_, (*listed)["target-name"]);
    return find_column(target_, column.name);
  }

  [[nodiscard]] bool is_left_out(const std::string& column, bool is_listed) const {
    const auto names_it = [&](const XmlElement* element) {
      return matches_pattern((*element)["name"], column, true);
    };
    if (std::ranges::any_of(pair_.all("excluded-column"), names_it)) return true;
    if (is_listed) return false;
    bool takes_others = pair_["system-columns"] != "false";
    for (const XmlElement* filter : pair_.all("colfilter")) {
      const bool is_named = std::ranges::any_of(filter->all("colfiltercol"), names_it);
      if ((*filter)["type"] == "include") takes_others = is_named;
      if ((*filter)["type"] == "exclude" && is_named) return true;
    }
    return !takes_others;
  }

  void read_delta_columns() {
    for (const XmlElement* delta : pair_.all("delta-config")) {
      for (const XmlElement* side : delta->all("source-config"))
        options_.delta_column = require(source_, (*side)["column-name"]).name;
      for (const XmlElement* side : delta->all("target-config")) {
        if (!options_.delta_column.empty() && partner_of(require(source_, options_.delta_column)) ==
                                                  &require(target_, (*side)["column-name"]))
          continue;
        throw Error("cannot run a delta compare", "its two columns are not paired with each other",
                    "name both, and pair them in a column element");
      }
    }
  }

  CompareOptions& options_;
  const XmlElement& pair_;
  InspectedTable source_;
  InspectedTable target_;
  std::map<std::string, const XmlElement*> listed_;
};

}  // namespace

CompareOptions profile_options(const Profile& profile) {
  using std::chrono::seconds;
  return {.latency =
              seconds(profile.is_on(parameter::kConfirms) ? profile.number(parameter::kDelay) : 0),
          .max_stall = seconds(profile.number(parameter::kMaxStall)),
          .retries = static_cast<int>(profile.number(parameter::kReadings)),
          .samples = profile.is_on(parameter::kShowsValues) ? kShownRows : 0};
}

void add_pair_options(CompareOptions& options, const Configuration& configuration,
                      const XmlElement& group, const ListedPair& pair, Survey& survey) {
  const XmlElement& element = *pair.element;
  options.delta = element["delta-processing"] == "true";
  if (options.delta && element.all("delta-config").empty() && !group.has("pipeline")) {
    throw Error("cannot run a delta compare", "nothing tells which rows have changed",
                "give the pair a delta-config, or its group a pipeline");
  }
  const XmlElement& source = configuration.require("connection", group["source-conn"]);
  const XmlElement& target = configuration.require("connection", group["target-conn"]);
  const auto has_formats = [](const XmlElement& connection) {
    return connection["truncate-spaces"] == "true" || !connection.all("conn-properties").empty();
  };
  if (element.children.empty() && element["system-columns"] != "false" && !has_formats(source) &&
      !has_formats(target))
    return;
  Sides sides = survey.pool().take();
  ColumnRules rules(options, element, sides.source->database().describe(pair.tables.source.name),
                    sides.target->database().describe(pair.tables.target));
  survey.pool().give_back(std::move(sides));
  rules.add(source, target);
}

}  // namespace strait::verification
