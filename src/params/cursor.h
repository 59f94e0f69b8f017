#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "params/sources.h"

namespace strait::params {

/// One statement, without its comments and its `;`, and with its macros expanded.
struct Statement {
  std::string text;
  std::vector<Origin> origins;  ///< One for each byte, and one for the end.
};

inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool is_quote(char c) { return c == '\'' || c == '"'; }
inline bool is_word_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
inline bool is_name_character(char c) {
  return is_word_character(c) || c == '$' || c == '#' || (c & 0x80) != 0;
}
inline bool is_among(char c, std::string_view set) { return set.find(c) != set.npos; }

/// Whether a keyword or variable of this name is followed by a password.
[[nodiscard]] bool is_secret_name(std::string_view name);

/// Whether it starts with a scheme and a colon.
[[nodiscard]] bool is_url(std::string_view text);

/// With a `?` for each byte that is a control character or not UTF-8.
[[nodiscard]] std::string printable(std::string_view text);

[[nodiscard]] std::string unescape(std::string_view text);

/// The parts of `text` between spaces.
[[nodiscard]] std::vector<std::string_view> words_of(std::string_view text);

using Choices = std::initializer_list<std::string_view>;

/// Reads the parts of one statement. It always rests on a part, never on white space. Whatever
/// must be there and is not throws a Problem, in which `what` names it.
class Cursor {
 public:
  Cursor(const Statement& statement, Sources& sources);

  [[nodiscard]] bool at_end() const { return at_ == text_.size(); }
  [[nodiscard]] char peek(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] Origin origin() const { return statement_->origins[at_]; }
  [[nodiscard]] Place place() const { return sources_->place(origin()); }
  [[nodiscard]] bool starts_line() const;
  [[nodiscard]] bool follows_comma() const;

  /// The next word in upper case, or nothing.
  [[nodiscard]] std::string peek_word() const;
  std::string word();

  bool accept(std::string_view keyword);
  bool accept(char symbol);
  void expect(char symbol);

  /// Skips commas, and says whether more follows before the end or a closing parenthesis.
  bool more();

  /// Takes one of the keywords. Any other word is refused, with a suggestion.
  std::string_view choose(Choices keywords, std::string_view what);

  uint64_t number(std::string_view what, uint64_t least = 0, uint64_t most = UINT32_MAX);

  /// Text in either quote, as it stands.
  std::string quoted();

  /// Quoted text, which may come in pieces.
  std::string sql();

  /// Whether a number, a path or the like is next, rather than a keyword.
  [[nodiscard]] bool is_at_value() const;

  /// Quoted text, or a run up to white space or one of `stops`.
  std::string argument(std::string_view what, std::string_view stops = ",");

  /// As argument, for a password or URL, which may hold commas.
  std::string unbroken_argument(std::string_view what, bool is_secret);

  std::string_view take(size_t count);
  std::string_view take_rest() { return take(text_.size() - at_); }

  /// A column's name. `also` has further characters that a bare one may hold.
  Name name(std::string_view what, std::string_view also = "");

  /// `(a, b, ...)`
  std::vector<Name> column_list();

  TablePattern table_pattern();

  /// Skips one argument, or all within a pair of parentheses.
  void skip_part();

  /// Hides all from here to `end` from diagnostics.
  void hide_until(const Cursor& end) const;
  void hide_rest() const;

  /// The next part, fit for a message.
  [[nodiscard]] std::string shown() const;

  [[noreturn]] void fail_expecting(std::string_view what) const;
  [[noreturn]] void fail_unknown(std::string_view what,
                                 std::span<const std::string_view> known) const;

 private:
  void skip_spaces();
  std::string quoted_here();
  Name name_part();

  const Statement* statement_;
  Sources* sources_;
  std::string_view text_;
  size_t at_ = 0;
};

/// What follows SETENV: the variable's name and its value.
[[nodiscard]] std::pair<std::string, std::string> read_variable(Cursor& in);

}  // namespace strait::params
