#include "manager/verification/configuration.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <fnmatch.h>

#include "base/error.h"
#include "manager/verification/grammar.h"

namespace strait::verification {

const XmlElement* Configuration::find(const std::string& kind, const std::string& name) const {
  const auto named = objects.find(kind);
  if (named == objects.end()) return nullptr;
  const auto found = named->second.find(name);
  return found == named->second.end() ? nullptr : &found->second;
}

const XmlElement& Configuration::require(const std::string& kind, const std::string& name) const {
  if (const XmlElement* object = find(kind, name)) return *object;
  throw Error(fmt::format("cannot find the {} {}", kind, name), "the repository has none so named",
              "see what it has with `strait veridata_export -all`");
}

std::vector<const XmlElement*> Configuration::matching(const std::string& kind,
                                                       const std::string& pattern) const {
  if (const XmlElement* exact = find(kind, pattern)) return {exact};
  if (!is_pattern(pattern)) return {};
  std::vector<const XmlElement*> found = all(kind);
  std::erase_if(found, [&](const XmlElement* object) {
    return !matches_pattern(pattern, (*object)["name"], false);
  });
  return found;
}

std::vector<const XmlElement*> Configuration::all(const std::string& kind) const {
  std::vector<const XmlElement*> found;
  if (!objects.contains(kind)) return found;
  for (const auto& [name, object] : objects.at(kind)) found.push_back(&object);
  return found;
}

bool is_pattern(std::string_view name) { return name.find_first_of("%*?") != name.npos; }

bool matches_pattern(std::string_view pattern, const std::string& name, bool ignores_case) {
  const std::string glob =
      absl::StrReplaceAll(std::string(pattern), {{"%", "*"}, {"[", "\\["}, {"\\", "\\\\"}});
  return fnmatch(glob.c_str(), name.c_str(), ignores_case ? FNM_CASEFOLD : 0) == 0;
}

std::string pair_name(const XmlElement& pair) {
  if (pair.has("name")) return pair["name"];
  const auto qualified = [&](const char* schema, const char* table) {
    return (pair.has(schema) ? pair[schema] + '.' : "") +
           pair[pair.has(table) ? table : "source-table"];
  };
  return qualified("source-schema", "source-table") + '=' +
         qualified("target-schema", "target-table");
}

Profile::Profile(const Configuration& configuration, const std::string& name)
    : name_(name.empty() ? kDefaultProfile : name) {
  for (const auto& [section, rules] : profile_sections()) {
    for (const ValueRule& rule : rules) {
      if (!rule.fallback.empty()) values_[fmt::format("{}.{}", section, rule.name)] = rule.fallback;
    }
  }
  const XmlElement* own =
      name_ == kDefaultProfile ? nullptr : &configuration.require("profile", name_);
  for (const XmlElement* profile : {configuration.find("profile", kDefaultProfile), own}) {
    if (profile == nullptr) continue;
    for (const XmlElement& section : profile->children) {
      for (const XmlElement& given : section.children) {
        const auto known = values_.find(section.name + '.' + given["name"]);
        if (known != values_.end() && given.has("value")) known->second = given["value"];
      }
    }
  }
}

void Profile::set(const std::string& parameter, const std::string& value) {
  const std::string failure = "cannot override the profile";
  const size_t dot = parameter.find('.');
  const auto section = profile_sections().find(parameter.substr(0, dot));
  if (section == profile_sections().end() || !values_.contains(parameter))
    throw Error(failure, "it has no parameter " + parameter, "write it as section.parameter");
  values_[parameter] = find_rule(section->second, parameter.substr(dot + 1), "parameter", failure)
                           .checked(value, failure);
}

}  // namespace strait::verification
