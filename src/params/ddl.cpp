// The DDL, DDLERROR and SEQUENCE parameters.

#include <map>

#include "base/text.h"
#include "params/keywords.h"

namespace strait::params {
namespace {

constexpr size_t kMostDdlEntries = 1000;

void require_room(size_t entries, Origin origin) {
  if (entries == kMostDdlEntries)
    throw Problem{Severity::refused, origin, "a file may have at most 1000 of these"};
}

std::string read_type_word(Cursor& in, std::string_view what) {
  return ascii_upper(in.argument(what));
}

void read_condition(const Use& use, DdlClause& clause) {
  using Scope = DdlClause::Scope;
  static const std::map<std::string_view, Scope> scopes{{"MAPPED", Scope::mapped},
                                                        {"UNMAPPED", Scope::unmapped},
                                                        {"OTHER", Scope::other},
                                                        {"ALL", Scope::all}};
  Cursor& in = use.in;
  const Origin origin = in.origin();
  const std::string_view word =
      in.choose({"MAPPED", "UNMAPPED", "OTHER", "ALL", "OPTYPE", "OBJTYPE", "OBJNAME",
                 "SOURCECATALOG", "ALLCATALOGS", "INSTR", "INSTRWORDS", "INSTRCOMMENTS",
                 "INSTRCOMMENTSWORDS", "STAYMETADATA", "EVENTACTIONS"},
                "a condition of " + use.keyword);
  if (const auto scope = scopes.find(word); scope != scopes.end()) {
    clause.scope = scope->second;
    if (clause.includes && clause.scope != Scope::mapped && use.is_in(FileKind::extract)) {
      use.report(Support::notice, origin, word,
                 "An Extract captures the DDL of the tables that its TABLE statements take");
    }
  } else if (word == "OPTYPE") {
    clause.operation = read_type_word(in, "an operation, such as ALTER");
  } else if (word == "OBJTYPE") {
    clause.object_type = read_type_word(in, "a type of object, such as 'TABLE'");
    if (clause.includes && clause.object_type != "TABLE" && clause.object_type != "INDEX")
      use.report(Support::notice, origin, word, "Only tables and indexes are replicated");
  } else if (word == "OBJNAME") {
    clause.name = in.table_pattern();
  } else if (word.ends_with("CATALOG") || word == "ALLCATALOGS") {
    if (word != "ALLCATALOGS") in.skip_part();
    use.report(clause.includes ? Support::notice : Support::refused, origin, word,
               "A group reads one database");
  } else {
    if (word != "STAYMETADATA") in.skip_part();
    use.report(Support::refused, origin, word,
               "A trail has what a statement did, not its text; use OPTYPE, OBJTYPE and OBJNAME");
  }
}

bool is_at_clause(const Cursor& in) {
  return in.peek_word() == "INCLUDE" || in.peek_word() == "EXCLUDE";
}

void read_ddl_clause(const Use& use, std::vector<DdlClause>& clauses) {
  Cursor& in = use.in;
  require_room(clauses.size(), in.origin());
  DdlClause& clause = clauses.emplace_back();
  clause.includes = in.choose({"INCLUDE", "EXCLUDE"}, "INCLUDE or EXCLUDE") == "INCLUDE";
  if (!in.more() || is_at_clause(in)) in.fail_expecting("a condition, such as MAPPED");
  while (in.more() && !is_at_clause(in) && in.peek_word() != "IGNOREMISSINGOBJECTS")
    read_condition(use, clause);
}

}  // namespace

void read_ddl(const Use& use) {
  DdlRules& rules = use.parameters().rules.ddl;
  if (std::exchange(rules.is_given, true))
    throw Problem{Severity::refused, use.origin, "a file has one DDL parameter; join them with &"};
  while (use.in.more()) read_ddl_clause(use, rules.clauses);
}

void read_ddl_error(const Use& use) {
  Cursor& in = use.in;
  DdlRules& rules = use.parameters().rules.ddl;
  if (use.is_in(FileKind::extract)) {
    in.take_rest();
    return use.report(Support::refused, use.origin, use.keyword,
                      "An Extract runs no DDL; put it in the Replicat's file");
  }
  if (in.accept("IGNOREMISSINGOBJECTS")) {
    rules.ignores_missing_tables = true;
    return;
  }
  require_room(rules.errors.size(), use.origin);
  DdlErrorRule& rule = rules.errors.emplace_back();
  const Origin code_origin = in.origin();
  const std::string code = ascii_upper(in.argument("an error's number, or DEFAULT"));
  in.more();
  const bool abends =
      in.choose({"ABEND", "IGNORE", "DISCARD"}, "a response to an error") == "ABEND";
  if (code == "DEFAULT2" || !rule.errors.add(code, {abends ? ErrorResponse::Action::abend
                                                           : ErrorResponse::Action::ignore}))
    use.file.sources.refuse(code_origin, "write an error's number, a SQLSTATE or DEFAULT");
  while (in.more()) {
    if (is_at_clause(in)) {
      read_ddl_clause(use, rule.clauses);
      continue;
    }
    const std::string_view option = in.choose(
        {"RETRYOP", "MAXRETRIES", "RETRYDELAY", "IGNOREMISSINGOBJECTS", "ABENDONMISSINGOBJECTS"},
        "an option of DDLERROR");
    if (option == "RETRYOP") {
      rule.retries = ErrorResponse().retries;
      rule.retry_delay = ErrorResponse().delay;
    } else if (option == "MAXRETRIES") {
      rule.retries = static_cast<int>(in.number("a number", 0, INT32_MAX));
    } else if (option == "RETRYDELAY") {
      rule.retry_delay = std::chrono::seconds(in.number("a number of seconds"));
    } else {
      rules.ignores_missing_tables = option == "IGNOREMISSINGOBJECTS";
    }
  }
}

void read_sequence(const Use& use) {
  std::vector<TablePattern>& sequences = use.parameters().rules.ddl.sequences;
  require_room(sequences.size(), use.origin);
  sequences.push_back(use.in.table_pattern());
}

}  // namespace strait::params
