#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <set>
#include <vector>

#include "base/error.h"
#include "verify/format.h"
#include "verify/time_format.h"

namespace strait {
namespace {

constexpr int kMostDigits = 1000;

Error malformed(std::string_view item, std::string cause) {
  return {fmt::format("cannot read the tolerance \"{}\"", item), std::move(cause),
          "write a list of precision:DIGITS, scale:DIGITS, timezone:ZONE, trim and empty-as-null, "
          "with commas between"};
}

int digit_count(std::string_view item, const std::string& text, int least) {
  int count = 0;
  if (!absl::SimpleAtoi(text, &count) || count < least || count > kMostDigits) {
    throw malformed(item, fmt::format("it needs a whole number from {} to {}", least, kMostDigits));
  }
  return count;
}

}  // namespace

Tolerance parse_tolerance(std::string_view text) {
  Tolerance tolerance;
  std::set<std::string> seen;
  std::vector<std::string> items = absl::StrSplit(std::string(text), ',');
  for (std::string& item : items) {
    absl::StripAsciiWhitespace(&item);
    const std::pair<std::string, std::string> parts = absl::StrSplit(item, absl::MaxSplits(':', 1));
    const auto& [name, argument] = parts;
    if (!seen.insert(name).second) throw malformed(text, "it gives " + name + " twice");
    if (name == "precision") {
      tolerance.precision = digit_count(item, argument, 1);
    } else if (name == "scale") {
      tolerance.scale = digit_count(item, argument, 0);
    } else if (name == "timezone") {
      static_cast<void>(load_zone(argument));
      tolerance.time_zone = argument;
    } else if (item == "trim") {
      tolerance.trim = true;
    } else if (item == "empty-as-null") {
      tolerance.empty_as_null = true;
    } else {
      throw malformed(item, "there is no such tolerance");
    }
  }
  return tolerance;
}

std::string to_string(const Tolerance& tolerance) {
  std::vector<std::string> items;
  if (tolerance.precision) items.push_back(fmt::format("precision:{}", *tolerance.precision));
  if (tolerance.scale) items.push_back(fmt::format("scale:{}", *tolerance.scale));
  if (!tolerance.time_zone.empty()) items.push_back("timezone:" + tolerance.time_zone);
  if (tolerance.trim) items.emplace_back("trim");
  if (tolerance.empty_as_null) items.emplace_back("empty-as-null");
  return absl::StrJoin(items, ",");
}

}  // namespace strait
