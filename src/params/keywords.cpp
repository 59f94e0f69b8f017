#include "params/keywords.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace strait::params {
namespace {

/// The entries of a table, by each of their names.
class Index {
 public:
  explicit Index(std::span<const Keyword> table) {
    for (const Keyword& keyword : table) {
      for (const std::string_view name : words_of(keyword.names)) {
        entries_[name].push_back(&keyword);
        names_.push_back(name);
      }
    }
  }

  /// The entry for that kind of file, else any, else null.
  [[nodiscard]] const Keyword* find(std::string_view name, FileKind kind) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) return nullptr;
    for (const Keyword* keyword : found->second) {
      if ((keyword->kinds & only(kind)) != 0) return keyword;
    }
    return found->second.front();
  }

  [[nodiscard]] Kinds kinds_with(std::string_view name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) return 0;
    Kinds kinds = 0;
    for (const Keyword* keyword : found->second) kinds |= keyword->kinds;
    return kinds;
  }

  [[nodiscard]] std::span<const std::string_view> names() const { return names_; }

 private:
  std::map<std::string_view, std::vector<const Keyword*>> entries_;
  std::vector<std::string_view> names_;
};

const Index& parameter_index() {
  static const Index index(all_parameters());
  return index;
}

const Index& clause_index() {
  static const Index index(all_clauses());
  return index;
}

bool is_command(std::string_view word) {
  static const std::vector<std::string_view> commands = words_of(
      "ADD ALTER CLEANUP CONNECT CREATE DBLOGIN DELETE EDIT EXIT GGSCI INFO KILL LAG MININGDBLOGIN "
      "REFRESH REGISTER SEND SH SHELL START STATS STATUS STOP UNREGISTER VIEW");
  return std::ranges::count(commands, word) > 0;
}

bool takes_number(std::string_view syntax, const std::string& option) {
  const std::string wanted = option + " n";
  for (size_t at = syntax.find(wanted); at != syntax.npos; at = syntax.find(wanted, at + 1)) {
    const std::string_view after = syntax.substr(at + wanted.size());
    if ((at == 0 || !is_letter(syntax[at - 1])) && (after.empty() || !is_letter(after[0])))
      return true;
  }
  return false;
}

/// For a keyword that has no reader. Other releases have other options, so any is let through.
void check_syntax(const Use& use, std::string_view syntax, bool is_ignored) {
  Cursor& in = use.in;
  if (syntax.starts_with('(') && in.peek() != '(') in.fail_expecting("`(`");
  if (use.is_clause()) {
    if (!syntax.empty()) in.skip_part();
    return;
  }
  for (const std::string_view word : words_of(syntax)) {
    if (word[0] < 'a' || word[0] > 'z') break;
    in.more();
    if (word == "n") {
      in.number("a number", 0, UINT64_MAX);
    } else {
      in.argument(fmt::format("{}'s {}", use.keyword, word.substr(0, word.find(','))));
    }
  }
  while (!syntax.empty() && in.more()) {
    const std::string option = in.peek_word();
    const Keyword* next = parameter_index().find(option, use.file.parameters.kind);
    if (is_ignored && next != nullptr && next->support != Support::notice && !in.is_at_value() &&
        (next->syntax.empty() || next->syntax.ends_with(';'))) {
      throw Problem{Severity::refused, in.origin(), option + " must start a line of its own"};
    }
    if (option.ends_with("PASSWORD")) {
      in.word();
      if (in.more()) in.unbroken_argument("a password", true);
    } else if (!option.empty() && takes_number(syntax, option)) {
      in.word();
      in.more();
      in.number("a number", 0, UINT64_MAX);
    } else {
      in.skip_part();
    }
  }
}

void read_keyword(const Index& index, FileState& file, Cursor& in, TableRule& rule,
                  std::string_view what) {
  const Keyword* keyword = index.find(in.peek_word(), file.parameters.kind);
  if (keyword == nullptr) in.fail_unknown(what, index.names());
  const Origin origin = in.origin();
  Use use{file, in, rule, in.word(), origin};
  use.is_first_name = keyword->names.substr(0, keyword->names.find(' ')) == use.keyword;
  if ((keyword->kinds & only(file.parameters.kind)) == 0) {
    file.sources.refuse(origin,
                        fmt::format("{} is for {} files, and this one is for {}", use.keyword,
                                    names_of_kinds(index.kinds_with(use.keyword)),
                                    names_of_kinds(only(file.parameters.kind))));
  } else {
    use.report(keyword->support, origin, use.keyword, keyword->effect);
  }
  if (keyword->read != nullptr) {
    keyword->read(use);
  } else {
    check_syntax(use, keyword->syntax, keyword->support == Support::notice);
  }
}

}  // namespace

std::string names_of_kinds(Kinds kinds) {
  constexpr std::array kNames{"GLOBALS", "Manager", "Extract", "Replicat", "DEFGEN"};
  std::vector<std::string_view> names;
  for (size_t i = 0; i < kNames.size(); ++i) {
    if ((kinds >> i & 1) != 0) names.emplace_back(kNames.at(i));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

void Use::report(Support support, Origin at, std::string_view what, std::string_view why) const {
  const std::string reason = why.empty() ? "" : fmt::format(". {}", why);
  if (support == Support::notice)
    file.sources.notice(at, fmt::format("{} has no effect{}", what, reason));
  if (support == Support::refused)
    file.sources.refuse(at, fmt::format("{} is not supported{}", what, reason));
  if (support == Support::later)
    file.sources.refuse(at, fmt::format("{} is not supported yet", what));
}

void Use::mark_positional() const {
  // One that turns something off again is a tidy habit, not a mistake.
  if (!is_clause() && !keyword.starts_with("NO")) file.unbound.emplace_back(origin, keyword);
}

void Use::count_entry() const {
  constexpr size_t kMostEntries = 2000;
  if (++(is_clause() ? file.clause_entries : file.default_entries) > kMostEntries) {
    throw Problem{Severity::refused, origin,
                  fmt::format("at most {} REPERROR and COLMATCH entries may apply", kMostEntries)};
  }
}

bool is_parameter(std::string_view word) { return kinds_with(word) != 0; }

Kinds kinds_with(std::string_view parameter) { return parameter_index().kinds_with(parameter); }

void read_parameter(FileState& file, Cursor& in) {
  const std::string keyword = in.peek_word();
  if (is_command(keyword)) {
    throw Problem{Severity::malformed, in.origin(),
                  fmt::format("{} is a GGSCI command, not a parameter", keyword)};
  }
  if (!is_letter(in.peek()) && in.peek() != '_') in.fail_expecting("a parameter");
  if (!is_parameter(keyword)) {
    // It may be a login with a slip in it.
    Cursor rest = in;
    rest.word();
    if (is_secret_name(nearest_word(keyword, parameter_index().names()))) rest.hide_rest();
  }
  read_keyword(parameter_index(), file, in, file.defaults, "a parameter");
  if (in.more()) in.fail_unknown("an option of " + keyword, {});
  if (!in.at_end()) throw Problem{Severity::malformed, in.origin(), "this `)` closes nothing"};
}

void read_clause(FileState& file, Cursor& in, TableRule& rule) {
  const std::string word = in.peek_word();
  if (in.starts_line() && !in.follows_comma() && is_parameter(word) &&
      clause_index().kinds_with(word) == 0) {
    throw Problem{Severity::malformed, in.origin(),
                  fmt::format("the statement before {} must end with `;`", word)};
  }
  read_keyword(clause_index(), file, in, rule, "a clause");
}

}  // namespace strait::params
