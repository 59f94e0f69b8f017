// Writes the reference page from the tables that the parser uses.

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "mapping/expression/functions.h"
#include "mapping/expression/getenv.h"
#include "params/keywords.h"

namespace strait {
namespace {

using params::Keyword;
using params::Support;

std::string cell(std::string_view text) {
  return absl::StrReplaceAll(std::string(text), {{"|", "\\|"}});
}

std::string section(std::string_view title, std::span<const Keyword> table, Support support) {
  const bool has_effect = support != Support::later;
  std::string rows;
  for (const Keyword& keyword : table) {
    if (keyword.support != support) continue;
    rows += fmt::format(
        "| `{}` | {} | {} |{}\n", fmt::join(params::words_of(keyword.names), "`, `"),
        keyword.syntax.empty() ? "" : '`' + cell(keyword.syntax) + '`',
        keyword.kinds == params::kAnyFile ? "Any" : params::names_of_kinds(keyword.kinds),
        has_effect ? ' ' + cell(keyword.effect) + " |" : "");
  }
  if (rows.empty()) return {};
  const char* last = support <= Support::own ? " Effect |" : " Why |";
  return fmt::format("\n### {}\n\n| Name | Arguments | Files |{}\n|---|---|---|{}\n{}", title,
                     has_effect ? last : "", has_effect ? "---|" : "", rows);
}

std::string sections(std::span<const Keyword> table) {
  return section("Working", table, Support::works) + section("Strait's own", table, Support::own) +
         section("Accepted with a notice", table, Support::notice) +
         section("Not supported yet", table, Support::later) +
         section("Refused", table, Support::refused);
}

}  // namespace

std::string parameter_reference() {
  std::string page =
      "# Parameter reference\n\n"
      "`strait checkprm --reference` writes this page; do not edit it. "
      "[Parameter files](parameters.md) describes the language.\n\n"
      "## Parameters\n\n"
      "A toggle binds the TABLE and MAP statements after it. Its first name turns it on, its "
      "second turns it off, and \"on\" or \"off\" below is its default.\n" +
      sections(params::all_parameters()) + "\n## Clauses of TABLE and MAP\n" +
      sections(params::all_clauses()) + "\n## Functions\n\n| Function | Result |\n|---|---|\n";
  for (const Function& function : all_functions()) {
    if (function.result.empty()) continue;
    page += fmt::format("| `{} ({})` | {} |\n", function.name, cell(function.parameters),
                        cell(function.result));
  }
  page += "\n### @GETENV\n\n| Group | Keys |\n|---|---|\n";
  for (const auto& [group, keys] : getenv_keys())
    page += fmt::format("| {} | {} |\n", group, fmt::join(keys, ", "));
  return page;
}

}  // namespace strait
