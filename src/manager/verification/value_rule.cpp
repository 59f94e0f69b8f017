#include "manager/verification/value_rule.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace strait::verification {

std::string ValueRule::checked(const std::string& value, const std::string& failure) const {
  if (choices.empty() && most == 0) return value;
  std::string word = ascii_lower(std::string(absl::StripAsciiWhitespace(value)));
  if (std::ranges::count(choices, word) > 0) return word;
  uint64_t given = 0;
  if (most > 0 && absl::SimpleAtoi(word, &given) && given >= least && given <= most)
    return std::to_string(given);
  throw Error(failure, fmt::format("{} cannot be \"{:.40}\"", name, word),
              most > 0 ? fmt::format("give a whole number from {} to {}", least, most)
                       : fmt::format("give one of: {}", fmt::join(choices, ", ")));
}

const ValueRule& find_rule(const std::vector<ValueRule>& rules, const std::string& name,
                           const std::string& kind, const std::string& failure) {
  std::vector<std::string_view> names;
  for (const ValueRule& rule : rules) {
    if (equal_ignoring_case(rule.name, name)) return rule;
    names.push_back(rule.name);
  }
  const std::string shown = name.substr(0, 80);
  const std::string_view nearest = nearest_word(shown, names);
  throw Error(failure, fmt::format("there is no {} {}", kind, shown),
              !nearest.empty() ? fmt::format("did you mean {}?", nearest)
              : names.empty()  ? "leave it out"
                               : fmt::format("use one of: {}", fmt::join(names, ", ")));
}

}  // namespace strait::verification
