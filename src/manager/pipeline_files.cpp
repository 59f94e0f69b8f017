#include "manager/pipeline_files.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace strait {

const char* const kCaptureTemplate =
    R"(-- `strait replicate` runs from this file, and keeps your edits. It writes the SOURCEDB line.
EXTRACT capture
EXTTRAIL dirdat/aa

GETTRUNCATES
-- An update that takes a row into or out of a filter becomes an insert or a delete.
FOLLOWFILTER
-- Schema changes and new tables. Without this line, a change of columns stops the pipeline.
DDL INCLUDE MAPPED
SEQUENCE *.*;

-- Only the tables that apply.prm maps are captured.
TABLE *.*;
)";

const char* const kApplyTemplate =
    R"(-- `strait replicate` runs from this file, and keeps your edits. It writes the TARGETDB line, and
-- a line for each of --tables, --exclude and --unfit.
REPLICAT apply
PURGEOLDEXTRACTS

GETTRUNCATES
-- An update that takes a row into or out of a filter becomes an insert or a delete.
FOLLOWFILTER
-- Without a COLMAP, the target must have every column.
MIRRORCOLUMNS

-- A MAP that names a table takes this one's place for that table and target.
MAP *.*, TARGET *;
)";

namespace {

bool starts_with_keyword(const std::string& line, std::string_view keyword) {
  const std::string words(absl::StripLeadingAsciiWhitespace(line));
  return equal_ignoring_case(words.substr(0, words.find_first_of(" \t\r,")), keyword);
}

}  // namespace

bool has_line(std::string_view text, std::string_view keyword) {
  const std::vector<std::string> lines = absl::StrSplit(std::string(text), '\n');
  return std::ranges::any_of(
      lines, [&](const std::string& line) { return starts_with_keyword(line, keyword); });
}

std::string with_statement(std::string text, std::string_view statement) {
  const char* ending = text.find('\r') == text.npos ? "\n" : "\r\n";
  if (!text.ends_with('\n')) text += ending;
  return text.append(statement).append(ending);
}

std::string with_line(std::string_view text, std::string_view keyword,
                      const std::string& arguments) {
  std::vector<std::string> lines = absl::StrSplit(std::string(text), '\n');
  const auto find = [&](std::string_view word) {
    return std::ranges::find_if(
               lines, [&](const std::string& line) { return starts_with_keyword(line, word); }) -
           lines.begin();
  };
  const auto size = std::ssize(lines);
  auto at = find(keyword);
  if (at == size) at = std::min({find("TARGETDB"), size}) + 1;
  if (at > size) at = std::min({find("EXTRACT"), find("REPLICAT"), size - 1}) + 1;
  std::erase_if(lines, [&](const std::string& line) { return starts_with_keyword(line, keyword); });
  const char* ending = text.find('\r') == text.npos ? "" : "\r";
  if (!arguments.empty())
    lines.insert(lines.begin() + at, std::string(keyword) + ' ' + arguments + ending);
  return absl::StrJoin(lines, "\n");
}

}  // namespace strait
