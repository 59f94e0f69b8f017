#include "base/json_limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/units.h"

namespace strait {
namespace {

bool has_inexact_number(const nlohmann::json& json) {
  if (json.is_array()) return std::any_of(json.begin(), json.end(), has_inexact_number);
  if (!json.is_object()) return json.is_number_float();
  return std::ranges::any_of(
      json.get_ref<const nlohmann::json::object_t&>(), [](const auto& member) {
        const auto& [name, value] = member;
        const bool counts_seconds =
            value.is_number() && name.size() < 31 && name.find("second") != name.npos;
        return !counts_seconds && has_inexact_number(value);
      });
}

}  // namespace

void require_json_within(std::string_view text, std::string_view what, size_t most_levels,
                         size_t most_values) {
  size_t levels = 0;
  size_t values = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    const bool opens = c == '{' || c == '[';
    if ((c == '}' || c == ']') && levels > 0) --levels;
    if (opens && ++levels > most_levels)
      throw MalformedBytes(fmt::format("{} nests more than {} deep", what, most_levels));
    if ((opens || c == ',') && ++values > most_values)
      throw MalformedBytes(fmt::format("{} has over {} values", what, format_count(most_values)));
  }
}

nlohmann::json parse_stored_json(std::string_view text, std::string_view what, size_t most_levels) {
  require_json_within(text, what, most_levels);
  nlohmann::json json = nlohmann::json::parse(text);
  if (has_inexact_number(json))
    throw MalformedBytes(fmt::format("{} has a number that is not whole, or too large", what));
  return json;
}

}  // namespace strait
