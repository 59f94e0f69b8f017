// The SQLEXEC clause.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "params/expression_parser.h"
#include "params/keywords.h"

namespace strait::params {
namespace {

constexpr size_t kMostLookups = 20;
constexpr size_t kMostArguments = 1000;

struct Argument {
  std::string name;
  Expr value;
  bool optional = false;
};

std::vector<Argument> read_arguments(const Use& use) {
  Cursor& in = use.in;
  std::vector<Argument> arguments;
  in.expect('(');
  while (in.more()) {
    const bool optional = in.accept("OPTIONAL");
    if (!optional) in.accept("REQUIRED");
    in.accept(':');
    std::string name = in.name("a parameter's name").text;
    in.expect('=');
    arguments.push_back(
        {std::move(name), parse_expression(in, use.file.dialect.ansi_quotes), optional});
  }
  in.expect(')');
  if (arguments.size() > kMostArguments)
    throw Problem{Severity::refused, use.origin, "this SQLEXEC has too many parameters"};
  return arguments;
}

void bind(Lookup& lookup, const Argument& argument) {
  lookup.arguments.push_back(argument.value);
  lookup.optional.push_back(argument.optional);
}

/// How much of the start of `sql` cannot be a marker: a literal, a comment or a cast.
size_t inert_length(std::string_view sql) {
  const auto through = [&](std::string_view end, size_t from) {
    return std::min(sql.find(end, from), sql.size() - end.size()) + end.size();
  };
  if (is_among(sql[0], "'\"`")) return through(sql.substr(0, 1), 1);
  if (sql.starts_with("--")) return through("\n", 2);
  if (sql.starts_with("/*")) return through("*/", 2);
  return sql.starts_with("::") ? 2 : 0;
}

/// `:name` takes the parameter of that name; the nth `?` takes `pn`, or else the nth.
void bind_markers(const Use& use, Lookup& lookup, std::string_view sql,
                  const std::vector<Argument>& arguments) {
  std::map<std::string, const Argument*> by_name;
  for (const Argument& argument : arguments) by_name[ascii_upper(argument.name)] = &argument;
  const auto named = [&](std::string_view name) {
    const auto found = by_name.find(ascii_upper(name));
    return found == by_name.end() ? nullptr : found->second;
  };
  std::string unbound;
  std::set<const Argument*> used;
  lookup.sql.pieces.emplace_back();
  for (size_t count = 0; !sql.empty();) {
    size_t length = inert_length(sql);
    const Argument* argument = nullptr;
    if (length == 0 && sql[0] == ':') {
      length = std::find_if_not(sql.begin() + 1, sql.end(), is_name_character) - sql.begin();
      const std::string name(sql.substr(1, length - 1));
      argument = named(name) != nullptr ? named(name) : named('P' + name);
      if (argument == nullptr && !name.empty() && !is_digit(name[0])) unbound = name;
    } else if (length == 0 && sql[0] == '?' && !arguments.empty()) {
      argument = named(fmt::format("P{}", ++count));
      if (argument == nullptr && count <= arguments.size()) argument = &arguments[count - 1];
      if (argument == nullptr)
        throw Problem{Severity::refused, use.origin, "the query has more markers than PARAMS"};
    }
    length = std::max<size_t>(length, 1);
    if (argument == nullptr) {
      lookup.sql.pieces.back() += sql.substr(0, length);
    } else if (lookup.arguments.size() == kMostArguments) {
      throw Problem{Severity::refused, use.origin, "the query has too many markers"};
    } else {
      bind(lookup, *argument);
      used.insert(argument);
      lookup.sql.pieces.emplace_back();
    }
    sql.remove_prefix(length);
  }
  // Alone, either may be meant: an array's slice has a colon too.
  if (!unbound.empty() && used.size() < arguments.size())
    throw Problem{Severity::refused, use.origin, "PARAMS has no value for :" + unbound};
}

/// The enumerator in the place that the next word has in `keywords`.
template <typename Enum>
Enum choose_enumerator(Cursor& in, Choices keywords, std::string_view what) {
  return static_cast<Enum>(std::ranges::find(keywords, in.choose(keywords, what)) -
                           keywords.begin());
}

}  // namespace

void read_lookup(const Use& use) {
  Cursor& in = use.in;
  Lookup lookup;
  std::optional<std::string> query;
  std::optional<TablePattern> procedure;
  std::vector<Argument> arguments;
  in.expect('(');
  while (in.more()) {
    const Origin origin = in.origin();
    const std::string_view option = in.choose(
        {"ID", "QUERY", "SPNAME", "PARAMS", "NOPARAMS", "BEFOREFILTER", "AFTERFILTER", "ERROR",
         "EXEC", "DBOP", "TRACE", "MAXVARCHARLEN", "PARAMBUFSIZE", "ALLPARAMS", "ON"},
        "an option of SQLEXEC");
    if (option == "ID") {
      lookup.id = in.name("a name for the SQLEXEC", "-");
    } else if (option == "QUERY") {
      query = in.sql();
    } else if (option == "ON") {
      lookup.operations += in.choose({"INSERT", "UPDATE", "DELETE"}, "an operation").front();
    } else if (option == "SPNAME") {
      procedure = in.table_pattern();
    } else if (option == "PARAMS") {
      arguments = read_arguments(use);
    } else if (option.ends_with("FILTER")) {
      lookup.before_filter = option == "BEFOREFILTER";
    } else if (option == "ERROR") {
      lookup.on_error = choose_enumerator<Lookup::OnError>(
          in, {"IGNORE", "REPORT", "RAISE", "FINAL", "FATAL"}, "a response to an error");
    } else if (option == "EXEC") {
      lookup.frequency = choose_enumerator<Lookup::Frequency>(
          in, {"MAP", "ONCE", "TRANSACTION", "SOURCEROW"}, "a frequency");
    } else if (option == "ALLPARAMS") {
      use.report(Support::refused, origin, option, "Put OPTIONAL before each such parameter");
      in.skip_part();
    } else if (option != "NOPARAMS") {
      use.report(Support::notice, origin, option);
      if (option == "TRACE" && !in.accept("ALL")) in.accept("ERROR");
      if (option != "TRACE" && option != "DBOP") in.number("a size");
    }
  }
  in.expect(')');
  if (query.has_value() == procedure.has_value())
    throw Problem{Severity::malformed, use.origin, "SQLEXEC takes either QUERY or SPNAME"};
  if (query) bind_markers(use, lookup, *query, arguments);
  if (procedure) {
    const auto spelled = [](const Name& name) {
      return name.quoted ? name.text : ascii_lower(name.text);
    };
    lookup.sql.procedure = {spelled(procedure->schema), spelled(procedure->table)};
    for (const Argument& argument : arguments) {
      bind(lookup, argument);
      lookup.sql.argument_names.push_back(argument.name);
    }
    if (lookup.id.text.empty()) lookup.id = procedure->table;
  }
  if (lookup.id.text.empty()) lookup.id.place = use.file.sources.place(use.origin);
  if (use.rule.lookups.size() == kMostLookups) {
    throw Problem{Severity::refused, use.origin,
                  fmt::format("a statement may have {} SQLEXEC clauses", kMostLookups)};
  }
  use.rule.lookups.push_back(std::move(lookup));
}

}  // namespace strait::params
