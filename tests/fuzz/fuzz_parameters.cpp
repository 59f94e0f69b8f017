// Feeds the parser damaged copies of parameter files. Whatever comes, it must give diagnostics that
// can be printed; and what it accepts must map a row or give an error.
//
//   fuzz_parameters SEED ROUNDS FILE...

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "base/text.h"
#include "mapping/row_mapper.h"
#include "params/read.h"

namespace strait {
namespace {

void damage(std::string& text, const std::string& other, std::mt19937_64& random) {
  constexpr std::string_view kSigns = "()'\";,.&#@*?{}~-=<>\\\n\r\t 09\xff";
  const auto below = [&](size_t limit) { return static_cast<size_t>(random() % limit); };
  const size_t at = below(text.size() + 1);
  switch (below(6)) {
    case 0: text.resize(at); break;
    case 1: text.erase(at, 1 + below(12)); break;
    case 2: text.insert(at, other.substr(below(other.size() + 1), 1 + below(60))); break;
    case 3: text.insert(at, text.substr(at, below(40))); break;
    case 4: text.replace(at, 1, 1, static_cast<char>(random())); break;
    default: text.insert(at, 1, kSigns[below(kSigns.size())]);
  }
}

void map_a_row(const TableRule& rule, const RuleSet& rules) try {
  using enum LogicalType;
  static const auto table = std::make_shared<TableSchema>(TableSchema{
      1,
      {"shop", "t"},
      {{1, "id", {integer}}, {2, "a", {text}}, {3, "n", {decimal}}, {4, "at", {timestamp}}},
      {0}});
  std::string image;
  for (const char* value : {"7", "héllo", "-1.50", "2024-02-29 01:02:03"})
    append_value(image, Value(value));
  const RowMapper mapper(table, rule, nullptr, rules);
  const Record record{.kind = RecordKind::update, .before = image, .after = image};
  const ChangeContext context;
  Environment environment;
  Arena arena;
  Frame frame{record, context, environment, arena};
  mapper.decode(frame);
  std::ignore = mapper.tokens(frame);
  std::ignore = mapper.columns().map(frame);
  std::ignore = mapper.filter(frame);
} catch (const Error& error) {
  if (error.remedy().empty()) throw;
}

bool is_accepted(const std::string& text) {
  const ParameterFile file =
      read_parameters(local_file_system(), "fuzz.prm", {.home = "/nonexistent", .text = text});
  bool accepted = true;
  for (const Diagnostic& diagnostic : file.diagnostics) {
    if (diagnostic.line == 0 || diagnostic.column == 0 || !is_utf8(to_string(diagnostic)))
      throw std::logic_error("a bad diagnostic for:\n" + text);
    accepted &= diagnostic.severity == Diagnostic::Severity::notice;
  }
  for (const TableRule& rule : file.parameters.rules.rules) {
    if (accepted) map_a_row(rule, file.parameters.rules);
  }
  return accepted;
}

void fuzz(std::span<char*> arguments) {
  std::vector<std::string> samples(arguments.size() - 3);
  std::ranges::transform(arguments.subspan(3), samples.begin(), [](const char* path) {
    return read_file(local_file_system(), path).value_or("");
  });
  std::mt19937_64 random(std::stoull(arguments[1]));
  const size_t rounds = std::stoull(arguments[2]);
  size_t accepted = 0;
  for (size_t round = 0; round < rounds; ++round) {
    std::string text = samples[random() % samples.size()];
    for (size_t faults = 1 + random() % 3; faults > 0; --faults)
      damage(text, samples[random() % samples.size()], random);
    accepted += is_accepted(text) ? 1 : 0;
  }
  fmt::print("{} {}\n", accepted, rounds - accepted);
}

}  // namespace
}  // namespace strait

// NOLINTNEXTLINE(bugprone-exception-escape): that is how it reports a fault, with a core dump.
int main(int count, char** arguments) {
  if (count < 4) return 2;
  strait::fuzz({arguments, static_cast<size_t>(count)});
}
