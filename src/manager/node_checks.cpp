#include "manager/node_checks.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apply/own_table.h"
#include "base/text.h"
#include "manager/file_ledger.h"
#include "mapping/binding.h"

namespace strait {
namespace {

using Severity = Finding::Severity;

constexpr double kMostSkewSeconds = 0.5;

/// Counters that are this far apart are taken to have ranges of their own.
constexpr double kSeparateRange = 1e9;

std::string some_of(const std::vector<std::string>& names) {
  constexpr size_t kMostNames = 10;
  return fmt::format(
      "{}{}", fmt::join(std::span(names).first(std::min(names.size(), kMostNames)), ", "),
      names.size() > kMostNames ? fmt::format(" and {} more", names.size() - kMostNames) : "");
}

bool may_collide(const Counter& a, const Counter& b) {
  const double gap = static_cast<double>(b.last) - static_cast<double>(a.last);
  if ((a.increment > 0) != (b.increment > 0))
    return (gap > 0) == (a.increment > 0) && std::abs(gap) < kSeparateRange;
  const int64_t step = std::gcd(a.increment, b.increment);
  return (a.last % step - b.last % step) % step == 0 && std::abs(gap) < kSeparateRange;
}

/// How far the server's clock is ahead of ours, in seconds.
double clock_offset(Target& database) {
  const std::string since = database.traits().spelling.seconds_since;
  const UnixMicros asked = system_clock().now();
  const std::vector<SqlField> row =
      run_sql(database, "SELECT @1",
              {absl::StrReplaceAll(since, {{"{}", "timestamp '" + timestamp_text(asked) + "'"}})});
  double seconds = 0;
  ensure(absl::SimpleAtod(row.at(0).bytes.value_or(""), &seconds), "a server tells its time");
  return seconds - static_cast<double>(system_clock().now() - asked) / 2e6;
}

void check_counters(Catalog& first, Catalog& second, const std::map<TableName, TableName>& copies,
                    const std::set<TableName>& alike, std::vector<Finding>& findings) {
  std::map<std::pair<TableName, std::string>, Counter> others;
  for (Counter& counter : second.upcoming_counters())
    others[{counter.table, ascii_lower(counter.column)}] = counter;
  std::vector<std::string> colliding;
  for (const Counter& counter : first.upcoming_counters()) {
    const auto copy = copies.find(counter.table);
    if (copy == copies.end()) continue;
    const auto other = others.find({copy->second, ascii_lower(counter.column)});
    if (other != others.end() ? may_collide(counter, other->second) : alike.contains(counter.table))
      colliding.push_back(counter.table.display() + '.' + counter.column);
  }
  if (colliding.empty()) return;
  findings.push_back(
      {Severity::warning,
       fmt::format("the sequences of {} can give out the same values on both sides, and one such "
                   "row would then replace the other",
                   some_of(colliding)),
       "before both sides insert, give one the odd values and the other the even ones, above all "
       "that are in use"});
}

}  // namespace

std::optional<Finding> check_node_cascades(const TableDefinition& table,
                                           const TargetTraits& target) {
  const auto acts = [](const ForeignKey& key) {
    return key.on_delete != ReferentialAction::none || key.on_update != ReferentialAction::none;
  };
  const auto key = std::ranges::find_if(table.foreign_keys, acts);
  if (key == table.foreign_keys.end() || (!table.log_omits_cascades && !target.log_omits_cascades))
    return std::nullopt;
  return Finding{
      Severity::problem,
      fmt::format("the foreign key {} changes rows of {} that one of the two databases "
                  "does not log, so they cannot converge",
                  key->name, table.schema.name.display()),
      "take its ON DELETE and ON UPDATE actions away, or leave the table out with --exclude"};
}

std::vector<Finding> check_both_ways(const Registry& registry, const DatabaseUrl& source,
                                     const DatabaseUrl& target,
                                     const std::function<bool(const TableName&)>& selects,
                                     const std::stop_token& stop) try {
  FileLedger ledger(local_file_system());
  const SourceContext context{.pipeline = "check", .ledger = &ledger};
  const auto second = registry.open_source(target, context, stop);
  const auto first = registry.open_source(source, context, stop);
  const auto first_server = registry.open_target(source, stop);
  const auto second_server = registry.open_target(target, stop);
  const TargetTraits first_traits = first_server->traits();
  const TargetTraits second_traits = second_server->traits();
  const std::string first_schema = first->catalog().default_schema();
  const std::string second_schema = second->catalog().default_schema();
  std::map<TableName, TableId> present;
  for (const TableEntry& table : second->catalog().list_tables()) present[table.name] = table.id;

  std::vector<Finding> findings;
  std::map<TableName, TableName> copies;
  std::set<TableName> alike;
  std::vector<TableId> captured;
  std::vector<std::string> keyless;
  for (const TableEntry& table : first->catalog().list_tables()) {
    if (!selects(table.name) || table.why_not_capturable) continue;
    const TableName& copy = copies[table.name] =
        default_target_name(table.name, first_schema, second_traits);
    if (default_target_name(copy, second_schema, first_traits) != table.name) {
      findings.push_back(
          {Severity::problem,
           fmt::format("{} would be {} on the target, which has no way back to that name",
                       table.name.display(), copy.display()),
           "leave it out with --exclude, or write parameter files for both directions"});
    }
    if (present.contains(copy)) captured.push_back(present.at(copy));
    if (!present.contains(copy) && first_traits.dialect == second_traits.dialect)
      alike.insert(table.name);
    const TableDefinition definition = first->catalog().describe(table.id);
    if (definition.schema.key.empty()) keyless.push_back(table.name.display());
    if (auto finding = check_node_cascades(definition, second_traits))
      findings.push_back(std::move(*finding));
  }
  for (Finding& finding : second->check(captured)) {
    finding.message = "for the way back, " + finding.message;
    findings.push_back(std::move(finding));
  }
  if (!keyless.empty()) {
    findings.push_back(
        {Severity::warning,
         fmt::format(
             "without a key, a row of {} that both sides change cannot converge, and is parked",
             some_of(keyless)),
         "give each a primary key, unless rows are only inserted"});
  }
  check_counters(first->catalog(), second->catalog(), copies, alike, findings);
  if (const double skew = clock_offset(*first_server) - clock_offset(*second_server);
      std::abs(skew) > kMostSkewSeconds) {
    findings.push_back(
        {Severity::warning,
         fmt::format("the source's clock is {:.1f} s {} the target's, so the earlier of two "
                     "conflicting commits may win",
                     std::abs(skew), skew > 0 ? "ahead of" : "behind"),
         "keep both clocks in step with NTP"});
  }
  return findings;
} catch (const Error& error) {
  if (error.is_transient()) throw;
  return {{Severity::problem, "there is no way back: " + error.cause(), error.remedy()}};
}

}  // namespace strait
