// TABLE and MAP statements, and the table of their clauses.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "mapping/expression/compiler.h"
#include "mapping/routes.h"
#include "params/expression_parser.h"
#include "params/keywords.h"

namespace strait::params {
namespace {

constexpr size_t kMostRules = 100'000;
constexpr size_t kMostCopiedEntries = 1'000'000;

Expr read_expression(const Use& use) {
  return parse_expression(use.in, use.file.dialect.ansi_quotes);
}

void read_target(const Use& use) {
  if (use.rule.target) use.file.sources.refuse(use.origin, "a statement has only one TARGET");
  const Origin origin = use.in.origin();
  const TablePattern& target = use.rule.target.emplace(use.in.table_pattern());
  if (target.display().find('?') != std::string::npos)
    use.file.sources.refuse(origin, "a target's only wildcard is `*`");
}

Assignment read_assignment(const Use& use, std::string_view what, std::string_view also) {
  Name name = use.in.name(what, also);
  use.in.expect('=');
  return {std::move(name), read_expression(use)};
}

void read_column_map(const Use& use) {
  TableRule& rule = use.rule;
  if (!std::exchange(rule.has_column_map, true)) rule.uses_defaults = false;
  use.in.expect('(');
  use.in.more();
  do {
    Cursor ahead = use.in;
    const std::string word = ahead.word();
    if (word == "USEDEFAULTS" && ahead.peek() != '=') {
      use.in = ahead;
      rule.uses_defaults = true;
    } else if (ahead.peek() != '=' && word.starts_with("USEDEF")) {
      use.in.choose({"USEDEFAULTS"}, "an option of COLMAP");
    } else {
      rule.column_map.push_back(read_assignment(use, "a target column's name", "\\"));
    }
  } while (use.in.more());
  use.in.expect(')');
}

void read_tokens(const Use& use) {
  use.in.expect('(');
  do {
    use.rule.tokens.push_back(read_assignment(use, "a token's name", "-."));
  } while (use.in.more());
  use.in.expect(')');
}

void read_filter(const Use& use) {
  Cursor& in = use.in;
  RowFilter filter;
  std::optional<Expr> test;
  std::string wanted;
  std::string ignored;
  in.expect('(');
  while (in.more()) {
    Cursor ahead = in;
    const std::string word = ahead.word();
    const std::string next = ahead.peek_word();
    if ((word == "ON" || word == "IGNORE") && !next.empty() && next != "AND" && next != "OR") {
      in = ahead;
      (word == "ON" ? wanted : ignored) +=
          in.choose({"INSERT", "UPDATE", "DELETE"}, "an operation").front();
    } else if (in.accept("RAISEERROR")) {
      in.accept('-');  // A rule's number has no sign either.
      filter.raises = static_cast<int>(in.number("an error's number", 0, INT32_MAX));
    } else if (test) {
      in.fail_expecting("an operator or `)`");
    } else {
      test = read_expression(use);
    }
  }
  if (!test && (!wanted.empty() || !ignored.empty()))
    throw Problem{Severity::refused, use.origin,
                  "this FILTER has no test; use IGNOREDELETES and its like"};
  if (!test) in.fail_expecting("a test");
  in.expect(')');
  filter.test = std::move(*test);
  std::erase_if(filter.operations, [&](char operation) {
    return is_among(operation, ignored) || (!wanted.empty() && !is_among(operation, wanted));
  });
  use.rule.filters.push_back(std::move(filter));
}

void read_where(const Use& use) {
  if (use.in.peek() != '(') use.in.fail_expecting("`(`");
  use.rule.filters.push_back({read_expression(use)});
}

void read_key_columns(const Use& use) { use.rule.key_columns = use.in.column_list(); }

void read_listed_columns(const Use& use) {
  if (!use.rule.listed_columns.empty())
    use.file.sources.refuse(use.origin, "a statement has only one COLS or COLSEXCEPT");
  use.rule.listed_columns = use.in.column_list();
  use.rule.keeps_listed_columns = use.is_first_name;
}

void read_layer(const Use& use) {
  TableRule& rule = use.rule;
  if (rule.layer != Layer::copy)
    use.file.sources.refuse(use.origin, "a statement has only one HISTORY or JOURNAL");
  rule.layer = use.is_first_name ? Layer::history : Layer::journal;
  rule.toggles.set(Toggle::insert_all_records, true);
  if (!rule.toggles.is_turned_off(Toggle::truncates)) rule.toggles.set(Toggle::truncates, true);
  if (rule.layer != Layer::journal) return;
  rule.journal_set = kDefaultJournalSet;
  if (!use.in.accept('(')) return;
  const Name set = use.in.name("the name of a set");
  use.in.expect(')');
  if (set.text.size() > 50 || !std::ranges::all_of(set.text, is_word_character))
    use.file.sources.refuse(set.place.origin, "write up to 50 letters, digits and underscores");
  rule.journal_set = set.text;
}

void check_layer(const Use& use, const TableRule& rule) {
  const Toggles& on = rule.toggles;
  if (rule.layer == Layer::copy ||
      (rule.target && !rule.has_column_map && rule.key_columns.empty() && !rule.exceptions &&
       !rule.tolerates_errors() && on[Toggle::insert_all_records] && on[Toggle::inserts] &&
       on[Toggle::updates] && on[Toggle::deletes] && on[Toggle::truncates] &&
       !may_share_target(rule, {}) && (rule.layer == Layer::history || rule.filters.empty())))
    return;
  use.file.sources.refuse(use.origin,
                          "a history or journal has every column of one table and loses no change: "
                          "it takes no COLMAP, KEYCOLS, error rules or IGNORE parameters, "
                          "and a journal no filter");
}

void read_trace_options(Cursor& in) {
  in.argument("a file's name", ",)");
  while (in.accept("TRANSACTION") || in.accept("PURGE") || in.accept("APPEND") ||
         in.accept("DDLINCLUDE") || in.accept("DDLONLY") || in.accept("DDL")) {
  }
}

void read_event(const Use& use) {
  using enum EventAction::Kind;
  Cursor& in = use.in;
  const Place place = in.place();
  const auto add = [&](EventAction::Kind kind, std::string command = "") {
    use.rule.events.push_back({kind, place, std::move(command)});
  };
  const std::string_view action =
      in.choose({"IGNORE", "DISCARD", "LOG", "REPORT", "ROLLOVER", "SHELL", "CHECKPOINT", "CP",
                 "STOP", "FORCESTOP", "ABORT", "SUSPEND", "SYNC", "TRACE"},
                "an action");
  if (action == "IGNORE" && (in.accept("TRANSACTION") || in.accept("TRANS"))) {
    add(in.accept("INCLUDEVENT") || in.accept("INCLUDEEVENT") ? ignore_rest_of_transaction
                                                              : ignore_transaction);
  } else if (action == "IGNORE") {
    in.accept("RECORD");
    add(ignore);
  } else if (action == "LOG" || action == "REPORT") {
    add(!in.accept("INFO") && in.accept("WARNING") ? warning : info);
  } else if (action == "SHELL" && in.peek() == '(') {
    use.report(Support::refused, place.origin, "SHELL with variables");
    in.skip_part();
  } else if (action == "SHELL") {
    add(shell, in.argument("a command", ",)"));
  } else if (action == "CHECKPOINT" || action == "CP") {
    const std::string_view when = in.choose({"BEFORE", "AFTER", "BOTH"}, "a time to checkpoint");
    if (when != "AFTER") add(checkpoint_before);
    if (when != "BEFORE") add(checkpoint_after);
  } else if (action == "ROLLOVER") {
    if (!use.is_in(FileKind::extract))
      use.report(Support::refused, place.origin, action, "Only an Extract writes a trail");
    add(roll_over);
  } else if (action == "SUSPEND") {
    add(suspend);
  } else if (action == "SYNC" || action == "TRACE") {
    use.report(Support::notice, place.origin, action);
    if (action == "TRACE") read_trace_options(in);
  } else if (action == "DISCARD") {
    add(discard);
  } else if (action == "ABORT") {
    add(EventAction::Kind::abort);
  } else {
    add(action == "STOP" ? stop : force_stop);
  }
}

void read_events(const Use& use) {
  use.in.expect('(');
  do {
    read_event(use);
  } while (use.in.more());
  use.in.expect(')');
}

/// The key marks the statement until it is read to its end.
constexpr const char* kExceptionsMark = "!";

void read_exceptions_only(const Use& use) { use.rule.key = kExceptionsMark; }

void read_exceptions_map(const Use& use) {
  if (use.rule.key == kExceptionsMark || use.rule.exceptions)
    throw Problem{Severity::refused, use.origin, "a MAP has only one exceptions map"};
  auto map = std::make_shared<TableRule>(use.file.defaults);
  map->place = use.file.sources.place(use.origin);
  map->source = use.rule.source;
  map->key = kExceptionsMark;
  use.in.expect('(');
  while (use.in.more()) read_clause(use.file, use.in, *map);
  if (!map->target) use.in.fail_expecting("TARGET");
  use.in.expect(')');
  use.rule.exceptions = std::move(map);
}

void check_expressions(FileState& file, const TableRule& rule) {
  std::vector<std::string> lookups;
  lookups.reserve(rule.lookups.size());
  for (const Lookup& lookup : rule.lookups) lookups.push_back(lookup.id.text);
  Compiler compiler(nullptr, lookups);
  const auto check = [&](const Expr& expr) {
    try {
      if (!file.sources.is_full()) std::ignore = compiler.compile(expr);
    } catch (const BadExpression& bad) {
      file.sources.report(
          {bad.refused ? Severity::refused : Severity::malformed, bad.place.origin, bad.what()});
    }
  };
  for (const Assignment& entry : rule.column_map) check(entry.value);
  for (const Assignment& token : rule.tokens) check(token.value);
  for (const RowFilter& filter : rule.filters) check(filter.test);
  for (const Lookup& lookup : rule.lookups) std::ranges::for_each(lookup.arguments, check);
  file.parameters.rules.keeps_statistics |= compiler.dependencies.statistics;
  if (rule.exceptions) check_expressions(file, *rule.exceptions);
}

void read_predicate(const Use& use) {
  const Origin origin = use.in.origin();
  const std::string text = use.in.sql();
  const size_t start = std::min(text.find_first_not_of(" \t\n"), text.size());
  constexpr std::string_view kWhere = "WHERE";
  if (!equal_ignoring_case(text.substr(start, kWhere.size()), kWhere))
    return use.file.sources.refuse(origin,
                                   "SQLPREDICATE takes only a condition that starts with WHERE");
  use.rule.predicate = text.substr(start + kWhere.size());
}

/// Such a statement only chooses tables.
void pass_through(const Use& use, TableRule& rule) {
  if (rule.target || rule.has_column_map || !rule.key_columns.empty() ||
      !rule.listed_columns.empty() || !rule.filters.empty() || !rule.tokens.empty() ||
      !rule.lookups.empty() || !rule.events.empty() || !rule.keeps_operations() ||
      rule.toggles.is_turned_off(Toggle::truncates)) {
    use.file.sources.refuse(use.origin,
                            "under PASSTHRU, TABLE cannot filter or map; put NOPASSTHRU before it");
  }
  rule.toggles.set(Toggle::truncates, true);
}

void check_target(const Use& use, const TableRule& rule) {
  if (!use.is_in(FileKind::replicat)) return;
  if (use.keyword == "MAP" && !rule.target && rule.events.empty())
    throw Problem{Severity::malformed, use.origin, "this MAP has no TARGET"};
  if (use.keyword == "MAP" && rule.target) return;
  if (rule.target || rule.events.empty() || rule.has_column_map || !rule.key_columns.empty() ||
      !rule.lookups.empty() || rule.exceptions || rule.key == kExceptionsMark) {
    use.file.sources.refuse(use.origin,
                            "in a Replicat, TABLE takes only EVENTACTIONS, FILTER and WHERE; to "
                            "apply changes, write MAP with a TARGET");
  }
}

void attach_exceptions(const Use& use, TableRule map) {
  FileState& file = use.file;
  const auto found = file.last_rule_of_source.find(ascii_lower(map.source.display()));
  TableRule* owner = found == file.last_rule_of_source.end()
                         ? nullptr
                         : &file.parameters.rules.rules[found->second];
  if (owner == nullptr || owner->exceptions) {
    throw Problem{Severity::refused, use.origin,
                  "an EXCEPTIONSONLY MAP must follow a MAP of the same source that has no other "
                  "exceptions map"};
  }
  map.key = owner->key + kExceptionsMark;
  owner->exceptions = std::make_shared<TableRule>(std::move(map));
}

void add_rule(FileState& file, TableRule rule) {
  std::vector<TableRule>& rules = file.parameters.rules.rules;
  const std::string source = ascii_lower(rule.source.display());
  rule.key = source + '>' + (rule.target ? ascii_lower(rule.target->display()) : "");
  if (rule.layer != Layer::copy) rule.key += rule.layer == Layer::history ? " history" : " journal";
  if (rule.key == "*.*>" && file.parameters.kind == FileKind::extract) rule.key = kPlainCopyKey;
  if (const size_t count = ++file.key_counts[rule.key]; count > 1)
    rule.key += fmt::format("#{}", count);
  if (rule.exceptions) rule.exceptions->key = rule.key + kExceptionsMark;
  if (rule.target) file.last_rule_of_source[source] = rules.size();
  rules.push_back(std::move(rule));
}

using enum Support;

constexpr auto kClauses = std::to_array<Keyword>({
    {"TARGET", kGroups, works, "table",
     "The table that takes the changes. `*` stands for the source's whole schema or name",
     read_target},
    {"COLMAP", kGroups, works, "([USEDEFAULTS,] column = expression, ...)",
     "Gives target columns their values. USEDEFAULTS adds those that share a name with a source "
     "column",
     read_column_map},
    {"FILTER", kGroups, works, "([ON operation,] [IGNORE operation,] test [, RAISEERROR n])",
     "Keeps the changes for which the test is not zero. RAISEERROR makes the others errors",
     read_filter},
    {"WHERE", kGroups, works, "(test)",
     "As FILTER. A column may be compared with @NULL, @PRESENT and @ABSENT", read_where},
    {"SQLPREDICATE", kExtract, works, "'WHERE ...'", "The rows that SOURCEISTABLE reads",
     read_predicate},
    {"KEYCOLS", kGroups | kDefgen, works, "(column, ...)", "The columns that identify a row",
     read_key_columns},
    {"COLS COLSEXCEPT", kExtract, works, "(column, ...)",
     "Captures only these columns, or all others", read_listed_columns},
    {"TOKENS", kExtract, works, "(name = expression, ...)",
     "Attaches values to each change, for @TOKEN", read_tokens},
    {"GETBEFORECOLS", kExtract, works, "(ON UPDATE set, ON DELETE set)",
     "Captures whole old rows, whatever the set", read_old_columns},
    {"SQLEXEC", kGroups, works,
     "({ID id, QUERY 'sql' | SPNAME procedure}, {PARAMS ([OPTIONAL] name = expression, ...) | "
     "NOPARAMS} [, ON operation] [, BEFOREFILTER] [, ERROR {IGNORE | REPORT | RAISE | FINAL | "
     "FATAL}] [, EXEC {MAP "
     "| ONCE | TRANSACTION | SOURCEROW}])",
     "Runs SQL for each change, with values bound to `?` or `:name`. Its results are `id.column`",
     read_lookup},
    {"EVENTACTIONS", kGroups, works, "(action, ...)",
     "Acts on each change that passes the filter: IGNORE [TRANSACTION [INCLUDEVENT]], DISCARD, LOG "
     "[INFO | WARNING], REPORT, ROLLOVER, SHELL 'command', CHECKPOINT {BEFORE | AFTER | BOTH}, "
     "SUSPEND, STOP, FORCESTOP or ABORT",
     read_events},
    {"EXCEPTIONSONLY", kReplicat, works, "",
     "Makes this the exceptions map of the last MAP of the same source", read_exceptions_only},
    {"MAPEXCEPTION", kReplicat, works, "(TARGET table [, clause]...)",
     "This statement's exceptions map", read_exceptions_map},
    {"COMPARECOLS", kReplicat, works, "(ON UPDATE set, ON DELETE set)",
     "A row whose columns of the set lack the change's old values is in conflict. A set is ALL, "
     "KEY, KEYANDMOD, KEYINCLUDING (column, ...) or ALLEXCLUDING (column, ...)",
     read_old_columns},
    {"RESOLVECONFLICT", kReplicat, works, "(conflict, (name, method [, COLS (column, ...)]), ...)",
     "Settles one kind of conflict by OVERWRITE, IGNORE, DISCARD, USEDELTA, or USEMAX, USEMAXEQ, "
     "USEMIN or USEMINEQ (column)",
     read_conflict_resolution},
    {"HISTORY JOURNAL", kReplicat, own, "[(set)]",
     "Writes the history or the journal that stands beside the TARGET", read_layer},
    {"REPERROR", kGroups, works, "(error, response)", "As the parameter, for this statement",
     read_error_rule},
    {"HANDLECOLLISIONS NOHANDLECOLLISIONS", kReplicat, works, "",
     "As the parameter, for this statement", read_toggle<Toggle::handle_collisions>},
    {"INSERTALLRECORDS NOINSERTALLRECORDS", kReplicat, works, "",
     "As the parameter, for this statement", read_toggle<Toggle::insert_all_records>},
    {"INSERTMISSINGUPDATES NOINSERTMISSINGUPDATES", kReplicat, works, "",
     "As the parameter, for this statement", read_toggle<Toggle::insert_missing_updates>},
    {"TRIMSPACES NOTRIMSPACES", kGroups, works, "", "As the parameter, for this statement",
     read_toggle<Toggle::trim_spaces>},
    {"TRIMVARSPACES NOTRIMVARSPACES", kGroups, works, "", "As the parameter, for this statement",
     read_toggle<Toggle::trim_var_spaces>},

    {"THREAD THREADRANGE", kReplicat, notice, "(threads)", "Strait applies changes in order"},
    {"COORDINATED", kReplicat, notice, "", "Strait applies changes in order"},
    {"INSERTAPPEND NOINSERTAPPEND", kReplicat, notice, "", "It is for Oracle"},

    {"FETCHCOLS FETCHCOLSEXCEPT FETCHMODCOLS FETCHMODCOLSEXCEPT", kExtract, refused,
     "(column, ...)", "Strait takes all values from the log"},
    {"FETCHBEFOREFILTER", kExtract, refused, "", "Strait takes all values from the log"},
    {"DEF TARGETDEF", kGroups | kDefgen, refused, "template", "A trail describes its own tables"},
    {"MAPINVISIBLECOLUMNS NOMAPINVISIBLECOLUMNS", kReplicat, refused, "",
     "To ignore it could change the data"},
    {"EXITPARAM", kGroups, refused, "'text'", "Strait has no user exits"},
    {"PARTITIONOBJID", kExtract, refused, "id", "It is for Oracle"},
    {"CHARSET COLCHARSET", kGroups, refused, "name", "Text in a trail is UTF-8"},
});

}  // namespace

std::span<const Keyword> all_clauses() { return kClauses; }

void read_table_statement(const Use& use) {
  FileState& file = use.file;
  file.unbound.clear();
  file.clause_entries = 0;
  file.copied_entries += file.default_entries;
  if (file.parameters.rules.rules.size() == kMostRules || file.copied_entries > kMostCopiedEntries)
    throw Problem{Severity::refused, use.origin, "the file has too many statements"};
  const bool follows_lost_rule = std::exchange(file.lost_rule, true);
  TableRule rule = file.defaults;
  rule.place = file.sources.place(use.origin);
  rule.trail = file.trail.value_or(0);
  rule.source = use.in.table_pattern();
  if (rule.source.catalog.text.empty()) rule.source.catalog = file.catalog;
  while (use.in.more()) read_clause(file, use.in, rule);
  check_expressions(file, rule);
  check_target(use, rule);
  check_layer(use, rule);
  if (rule.toggles[Toggle::pass_through]) pass_through(use, rule);
  file.lost_rule = false;
  if (rule.key != kExceptionsMark) {
    add_rule(file, std::move(rule));
  } else if (!follows_lost_rule) {
    attach_exceptions(use, std::move(rule));
  }
}

void read_error_rule(const Use& use) {
  using enum ErrorResponse::Action;
  Cursor& in = use.in;
  const bool enclosed = in.accept('(');
  if (in.accept("RESET")) {
    use.rule.errors = {};
    if (enclosed) in.expect(')');
    return;
  }
  const Origin code_origin = in.origin();
  const std::string code = ascii_upper(in.argument("an error's number, or DEFAULT", ",()"));
  in.more();
  const Origin origin = in.origin();
  static const std::map<std::string_view, ErrorResponse::Action> actions{
      {"ABEND", abend},      {"DISCARD", discard},
      {"IGNORE", ignore},    {"EXCEPTION", exception},
      {"RETRYOP", retry},    {"TRANSDISCARD", discard_transaction},
      {"TRANSABORT", retry}, {"TRANSEXCEPTION", divert_transaction}};
  const std::string_view name = in.choose({"ABEND", "DISCARD", "IGNORE", "EXCEPTION", "RETRYOP",
                                           "TRANSABORT", "TRANSDISCARD", "TRANSEXCEPTION"},
                                          "a response to an error");
  ErrorResponse response{actions.at(name)};
  while (response.action == retry && (enclosed || !use.is_clause()) && in.more()) {
    const std::string_view option =
        in.choose({"MAXRETRIES", "DELAYSECS", "DELAYCSECS"}, "an option of a retry");
    const auto count = static_cast<int>(in.number("a number", 0, INT32_MAX));
    if (option == "MAXRETRIES") response.retries = count;
    if (option == "DELAYSECS") response.delay = std::chrono::seconds(count);
    if (option == "DELAYCSECS") response.delay = std::chrono::milliseconds(count) * 10;
  }
  if (enclosed && in.more()) in.fail_unknown("an option of REPERROR", {});
  if (enclosed) in.expect(')');
  Sources& sources = use.file.sources;
  use.count_entry();
  use.mark_positional();
  if (!use.rule.errors.add(code, response))
    sources.refuse(code_origin, "write an error's number, a SQLSTATE, DEFAULT or DEFAULT2");
  if (use.is_in(FileKind::extract) && response.action > ignore)
    sources.refuse(origin, "an Extract can only ABEND, DISCARD or IGNORE");
  if (response.action >= discard_transaction && use.rule.errors.has(discard_transaction) &&
      use.rule.errors.has(divert_transaction)) {
    sources.refuse(origin, "TRANSDISCARD and TRANSEXCEPTION cannot both be in force");
  }
  if (response.action == exception || response.action == divert_transaction)
    use.file.exception_response = origin;
}

}  // namespace strait::params
