// The parameters of Manager's file.

#include <algorithm>

#include "base/text.h"
#include "params/keywords.h"

namespace strait::params {
namespace {

using namespace std::chrono_literals;

/// A number, in the unit that the keyword ends with.
Duration read_time(Cursor& in, std::string_view keyword, uint64_t least = 0) {
  const Duration unit = keyword.ends_with("SECONDS")   ? 1s
                        : keyword.ends_with("MINUTES") ? 1min
                        : keyword.ends_with("HOURS")   ? 1h
                                                       : 24h;
  in.more();
  return static_cast<int64_t>(in.number("a number", least, 10'000'000)) * unit;
}

}  // namespace

void read_manager_number(const Use& use) {
  ManagerSettings& settings = use.parameters().manager;
  const std::string& keyword = use.keyword;
  if (keyword == "PORT") {
    settings.port = static_cast<uint16_t>(use.in.number("a port", 1, UINT16_MAX));
  } else if (keyword == "CHECKMINUTES") {
    settings.purge_interval = read_time(use.in, keyword);
  } else if (keyword.starts_with("LAGREPORT")) {
    settings.lag_interval = read_time(use.in, keyword);
  } else {
    (keyword.starts_with("LAGINFO") ? settings.notable_lag : settings.critical_lag) =
        read_time(use.in, keyword);
  }
}

void read_auto_start(const Use& use) {
  Cursor& in = use.in;
  const Choices options{"RETRIES", "WAITMINUTES", "WAITSECONDS", "RESETMINUTES", "RESETSECONDS"};
  RestartRule rule;
  if (!in.accept("ER") && in.peek() != '*') {
    const std::string_view kind =
        in.choose({"EXTRACT", "EXT", "REPLICAT", "REP", "JAGENT", "PMSRVR"}, "a kind of group");
    rule.groups = {kind.starts_with("EXT"), kind.starts_with("REP")};
  }
  if (in.more() && std::ranges::count(options, in.peek_word()) == 0)
    rule.groups.name = ascii_lower(in.argument("a group's name"));
  if (use.keyword == "AUTOSTART") return use.parameters().manager.starts.push_back(rule.groups);
  while (in.more()) {
    const std::string_view option = in.choose(options, "an option of AUTORESTART");
    if (option == "RETRIES") {
      rule.retries = in.number("a number");
    } else {
      (option.starts_with("WAIT") ? rule.wait : rule.reset) = read_time(in, option);
    }
  }
  use.parameters().manager.restarts.push_back(std::move(rule));
}

void read_purge_rule(const Use& use) {
  Cursor& in = use.in;
  PurgeRule rule{in.argument("a trail's path")};
  while (in.more()) {
    const std::string_view option =
        in.choose({"USECHECKPOINTS", "NOUSECHECKPOINTS", "MINKEEPMINUTES", "MINKEEPHOURS",
                   "MINKEEPDAYS", "MINKEEPFILES", "FREQUENCYMINUTES", "FREQUENCYHOURS"},
                  "an option of PURGEOLDEXTRACTS");
    if (option.ends_with("CHECKPOINTS")) {
      rule.uses_checkpoints = option == "USECHECKPOINTS";
    } else if (option == "MINKEEPFILES") {
      rule.kept_files = in.number("a number");
    } else {
      (option.starts_with("MINKEEP") ? rule.kept_time : rule.interval) = read_time(in, option);
    }
  }
  if (rule.kept_time) rule.kept_files = 1;
  use.parameters().manager.purges.push_back(std::move(rule));
}

void read_access_rule(const Use& use) {
  Cursor& in = use.in;
  AccessRule rule;
  bool has_verdict = false;
  while (in.more()) {
    const std::string_view option =
        in.choose({"PROG", "IPADDR", "PRI", "ALLOW", "DENY"}, "an option of ACCESSRULE");
    if (option == "PROG") {
      rule.program =
          in.accept('*')
              ? "*"
              : in.choose({"GGSCI", "GUI", "MGR", "MANAGER", "REPLICAT", "COLLECTOR", "SERVER"},
                          "a program");
    } else if (option == "IPADDR") {
      const Origin origin = in.origin();
      rule.address = ascii_lower(in.argument("an address"));
      if (rule.address.find_first_not_of("0123456789abcdef.:*") != std::string::npos)
        use.file.sources.refuse(origin, "write the address in digits, which may end in `*`");
    } else if (option == "PRI") {
      rule.priority = in.number("a priority", 1, 99);
    } else {
      has_verdict = true;
      rule.allows = option == "ALLOW";
    }
  }
  if (!has_verdict) in.fail_expecting("ALLOW or DENY");
  std::vector<AccessRule>& rules = use.parameters().manager.access;
  rules.insert(std::ranges::upper_bound(rules, rule.priority, {}, &AccessRule::priority), rule);
}

}  // namespace strait::params
