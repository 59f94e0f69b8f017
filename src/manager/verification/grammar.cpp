#include "manager/verification/grammar.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "manager/verification/configuration.h"
#include "manager/verification/cron.h"
#include "verify/time_format.h"

namespace strait::verification {
namespace {

using Rules = std::vector<ValueRule>;

constexpr size_t kLongestName = 500;
constexpr size_t kMostNotices = 100;

struct ElementRule {
  Rules attributes;
  std::vector<const char*> required;
  Rules children;
  bool has_text = false;
};

Rules joined(Rules rules, const Rules& more) {
  rules.insert(rules.end(), more.begin(), more.end());
  return rules;
}

std::map<std::string, ElementRule> make_element_rules() {
  const auto flag = [](const char* name) { return ValueRule::flag(name); };
  constexpr const char* kOwnKey = "the key is chosen from both sides' indexes, or by key-column";
  const Rules formats{{"format",
                       {},
                       {"string", "string_en", "clob", "binary", "blob", "bit", "number",
                        "dec_float", "float", "double", "date", "time", "datetime", "smalldatetime",
                        "sybtime", "timestamp", "timestamp_tz", "binary_timestamp", "interval"}},
                      ValueRule::number("precision", {}, 1, 1000),
                      ValueRule::number("scale", {}, 0, 1000),
                      {"timezone"}};
  const Rules schemas{{"source-schema"}, {"target-schema"}, {"source-catalog"}, {"target-catalog"}};
  const Rules column = joined({{"source-name"}, {"target-name"}}, formats);
  const ValueRule filter_type{"type", {}, {"include", "exclude"}};
  std::map<std::string, ElementRule> rules{
      {"configuration",
       {{{"validation", {}, {"required", "omit-failures", "none"}},
         {"operation", {}, {"create", "update", "replace", "delete"}},
         {"wildcard", {}, {"default", "ogg"}}},
        {},
        {{"connection"}, {"profile"}, {"group"}, {"job"}}}},
      {"connection",
       {{{"name"},
         {"url"},
         {"host"},
         ValueRule::number("port", {}, 1, 65535),
         {"database"},
         {"user"},
         {"password"},
         {"sealed-password"},
         {"repairUser"},
         {"repairPassword"},
         {"sealed-repairPassword"},
         ValueRule::number("agent-timeout", {}, 0, 86400),
         flag("truncate-spaces"),
         ValueRule::idle("fetch-size", "rows are streamed"),
         ValueRule::idle("use-ssl", "agents always use TLS")},
        {"name"},
        {{"description"}, {"conn-properties"}}}},
      {"conn-properties", {joined({{"datatype-name"}}, formats), {"datatype-name"}}},
      {"group",
       {joined({{"name"}, {"source-conn"}, {"target-conn"}, {"pipeline"}}, schemas),
        {"name", "source-conn", "target-conn"},
        {{"description"}, {"compare-pair"}, {"filter"}, {"sql-partition"}, {"params"}}}},
      {"params", {{{"file"}}, {"file"}}},
      {"filter", {{filter_type, {"catalog"}, {"schema"}, {"table"}}, {"type"}}},
      {"compare-pair",
       {joined(
            {{"name"},
             {"source-table"},
             {"target-table"},
             flag("exclude"),
             {"profile-name"},
             flag("delta-processing"),
             flag("system-columns"),
             ValueRule::idle("system-key", kOwnKey),
             ValueRule::idle("source-pkey", kOwnKey),
             ValueRule::idle("target-pkey", kOwnKey),
             ValueRule::idle("use-source-keys", kOwnKey),
             ValueRule::idle("use-target-keys", kOwnKey),
             ValueRule::idle("use-all-columns", "a table without a key is compared by whole rows")},
            schemas),
        {"source-table"},
        {{"description"},
         {"column"},
         {"key-column"},
         {"excluded-column"},
         {"colfilter"},
         {"sql-partition"},
         {"delta-config"}}}},
      {"column", {joined(column, {{"type", {}, {"key", "hash", "literal"}}}), {"source-name"}}},
      {"key-column", {column, {"source-name"}}},
      {"excluded-column", {{{"name"}}, {"name"}}},
      {"colfilter", {{filter_type}, {"type"}, {{"colfiltercol"}}}},
      {"colfiltercol", {{{"name"}}, {"name"}}},
      {"sql-partition",
       {{{"name"}, {"side", {}, {"source", "target"}}, flag("default")}, {"name"}, {}, true}},
      {"delta-config", {{}, {}, {{"source-config"}, {"target-config"}}}},
      {"source-config", {{{"column-name"}}, {"column-name"}, {{"query"}}}},
      {"target-config", {{{"column-name"}}, {"column-name"}, {{"query"}}}},
      {"query", {.has_text = true}},
      {"job", {{{"name"}, {"profile"}, {"schedule"}}, {"name"}, {{"description"}, {"group"}}}},
      {"job/group", {{{"name"}}, {"name"}}},
      {"profile", {{{"name"}}, {"name"}, {{"description"}}}},
      {"param", {{{"name"}, {"value"}}, {"name"}}},
      {"description", {.has_text = true}}};
  for (const auto& [section, parameters] : profile_sections()) {
    rules["profile"].children.push_back({section});
    rules[section].children = {{"param"}};
  }
  return rules;
}

const ElementRule& rule_for(const XmlElement& element, const std::string& parent) {
  static const auto rules = make_element_rules();
  const auto special = rules.find(parent + '/' + element.name);
  return special != rules.end() ? special->second : rules.at(element.name);
}

std::string checked_value(const ValueRule& rule, const std::string& value,
                          const XmlElement& element, Document& document) {
  if (value.empty()) return value;
  if (rule.idle_because != nullptr)
    document.note(element, fmt::format("{} has no effect: {}", rule.name, rule.idle_because));
  return rule.checked(value, document.failure_at(element));
}

bool is_plain_maximum(const std::string& query, const std::string& column) {
  const std::vector<std::string> words =
      absl::StrSplit(ascii_lower(query), absl::ByAnyChar(" \t\n();"), absl::SkipEmpty());
  return words.size() == 5 && words[0] == "select" && words[1] == "max" &&
         words[2] == ascii_lower(column) && words[3] == "from";
}

/// What a table of names and types cannot say.
void check_meaning(XmlElement& element, const std::string& parent, Document& document) {
  const std::string failure = document.failure_at(element);
  if (element["name"].size() > kLongestName)
    throw Error(failure, "the name is longer than 500 bytes", "shorten it");
  if (std::ranges::any_of(element["name"], absl::ascii_iscntrl))
    throw Error(failure, "the name has a control character", "take it out");
  for (const char* catalog : {"source-catalog", "target-catalog", "catalog"}) {
    if (element.has(catalog)) {
      throw Error(failure,
                  fmt::format("{} is given, but a connection leads to one database", catalog),
                  "name the database in the connection, and leave the catalog out");
    }
  }
  if (element.has("schedule")) std::ignore = Cron(element["schedule"], failure);
  if (element.has("timezone")) try {
      std::ignore = load_zone(element["timezone"]);
    } catch (const Error& error) {
      throw Error(failure, "the system knows no such timezone", error.remedy());
    }
  for (const XmlElement& query : element.children) {
    if (!element.has("column-name") || is_plain_maximum(query.text, element["column-name"]))
      continue;
    throw Error(document.failure_at(query), "a delta always starts from the column's highest value",
                "leave the query out, or write it as select max(column) from table");
  }
  if (element.name != "param") return;
  const ValueRule& rule =
      find_rule(profile_sections().at(parent), element["name"], parent + " parameter", failure);
  element.set("name", std::string(rule.name));
  element.set("value", checked_value(rule, element["value"], element, document));
}

void check_element(XmlElement& element, const std::string& parent, Document& document) {
  const ElementRule& rule = rule_for(element, parent);
  const std::string failure = document.failure_at(element);
  std::set<std::string> given;
  for (auto& [name, value] : element.attributes) {
    const ValueRule& attribute =
        find_rule(rule.attributes, name, element.name + " attribute", failure);
    name = attribute.name;
    if (!given.insert(name).second) throw Error(failure, name + " is given twice", "keep one");
    value = checked_value(attribute, value, element, document);
  }
  absl::StripAsciiWhitespace(&element.text);
  if (!rule.has_text && !element.text.empty())
    throw Error(failure, element.name + " holds text", "write settings as attributes");
  check_meaning(element, parent, document);
  for (XmlElement& child : element.children) {
    child.name =
        find_rule(rule.children, child.name, element.name + " element", document.failure_at(child))
            .name;
    check_element(child, element.name, document);
  }
}

void check_complete(const XmlElement& element, const std::string& parent,
                    const Document& document) {
  const std::string failure = document.failure_at(element);
  for (const char* name : rule_for(element, parent).required) {
    if (!element.has(name))
      throw Error(failure, fmt::format("{} has no {}", element.name, name), "add that attribute");
  }
  if (element.name == "sql-partition" && element.text.empty())
    throw Error(failure, "the partition has no predicate", "write an SQL condition as its text");
  std::set<std::string> seen;
  for (const XmlElement& child : element.children) {
    check_complete(child, element.name, document);
    if (!seen.insert(identity_of(child)).second) {
      throw Error(document.failure_at(child), fmt::format("the {} is there twice", child.name),
                  "keep one, or give each a name of its own");
    }
  }
}

}  // namespace

const std::map<std::string, std::vector<ValueRule>>& profile_sections() {
  const auto idle = [](std::initializer_list<const char*> names, const char* because) {
    Rules rules;
    for (const char* name : names) rules.push_back(ValueRule::idle(name, because));
    return rules;
  };
  static const std::map<std::string, Rules> sections{
      {"profile-general", joined({{"oos-format", "binary", {"binary", "xml", "both", "none"}},
                                  ValueRule::number("oos-xml-chunk-size", "500", 1, 100'000)},
                                 idle({"reports-insync", "reports-inflight"},
                                      "reports always count those rows, and never list them"))},
      {"sorting-method",
       idle({"sort-method", "sort-max-memory", "sort-src-temp-dir", "sort-tar-temp-dir"},
            "nothing is sorted")},
      {"initial-compare",
       joined({ValueRule::number("max-thread", "4", 1, 20),
               ValueRule::number("max-oos-record", "100000", 0, INT64_MAX),
               ValueRule::flag("output-oos-rpt", "false"),
               {"limit-input-row", {}, {"0"}}},
              joined(idle({"update-rpt-second", "update-rpt-record", "rpt-msg",
                           "rpt-warn-msg-threshold"},
                          "a pair's report is written once, with all of its messages"),
                     idle({"src-oracle-hint", "tar-oracle-hint"}, "queries take no hints")))},
      {"confirm-out-of-sync",
       joined(
           {ValueRule::flag("enabled", "true"), ValueRule::number("delay", "60", 0, 86400),
            ValueRule::number("max-stall", "60", 0, 86400),
            ValueRule::number("retries", "5", 2, 1000)},
           idle({"concurrent", "batch-size"}, "rows are always confirmed alongside, in batches"))},
      {"repair", joined({ValueRule::flag("auto-repair", "false"),
                         ValueRule::flag("allow-mass-delete", "false"),
                         {"check-changed-values", {}, {"true"}}},
                        idle({"batch-size", "transaction-size", "concurrency", "max-warnings",
                              "log-successes", "disable-triggers"},
                             "a repair commits 1,000 rows at a time, runs no triggers, and reports "
                             "what it left"))}};
  return sections;
}

std::string Document::failure_at(const XmlElement& element) const {
  if (element.line > 0) return fmt::format("cannot import {}, line {}", path, element.line);
  return fmt::format("cannot import {} beside the stored {} {}", path, element.name,
                     element["name"]);
}

void Document::note(const XmlElement& element, const std::string& text) {
  if (notices.size() < kMostNotices)
    notices.push_back(fmt::format("{}, line {}: {}", path, element.line, text));
  if (notices.size() == kMostNotices) notices.emplace_back("further notices are left out");
}

void check_grammar(XmlElement& root, Document& document) {
  root.name =
      find_rule({{"configuration"}}, root.name, "root element", document.failure_at(root)).name;
  check_element(root, "", document);
}

void check_whole(const XmlElement& object, const Document& document) {
  check_complete(object, "configuration", document);
}

std::string identity_of(const XmlElement& child) {
  if (child.name == "compare-pair") return child.name + ' ' + pair_name(child);
  std::string identity = child.name;
  for (const char* attribute :
       {"name", "side", "source-name", "datatype-name", "file", "schema", "table"})
    identity += '\n' + child[attribute];
  return child.name.ends_with("filter") ? identity + child["type"] : identity;
}

}  // namespace strait::verification
