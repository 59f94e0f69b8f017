#include "base/json_limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/numbers.h"
#include "base/units.h"

namespace strait {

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

void require_stored_json(std::string_view text, std::string_view what, size_t most_levels) {
  require_json_within(text, what, most_levels);
  std::string_view name;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t start = i;
    if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"';) i += text[i] == '\\' ? 2 : 1;
      name = text.substr(start, i - start);
    } else if (text[i] == '-' || (text[i] >= '0' && text[i] <= '9')) {
      i = std::min(text.find_first_not_of("+-.0123456789Ee", i), text.size()) - 1;
      const std::string_view number = text.substr(start, i + 1 - start);
      const bool counts_seconds = name.size() < 32 && name.find("second") != name.npos;
      if (!counts_seconds && !parse_whole<int64_t>(number) && !parse_whole<uint64_t>(number))
        throw MalformedBytes(fmt::format("{} has a number that is not whole, or too large", what));
      name = {};
    }
  }
}

}  // namespace strait
