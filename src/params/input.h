#pragma once

#include <map>
#include <string>
#include <vector>

#include "params/cursor.h"

namespace strait::params {

struct Character {
  char byte = '\0';
  uint8_t depth = 0;  ///< How many macro calls and included files it came through.
  Origin origin = 0;
};

using Characters = std::vector<Character>;

/// A limit was passed, so nothing more is read.
struct Overrun : Problem {};

/// The text that is still to be read. Macros and included files put theirs in front.
class Input {
 public:
  static constexpr size_t kMostBytes = size_t{8} << 20;
  static constexpr uint8_t kDeepest = 32;

  /// `cause` is where the text was asked for. Throws Overrun.
  void push_front(const Characters& text, const Character& cause);
  void charge(size_t bytes, Origin cause);

  [[nodiscard]] bool empty() const { return reversed_.empty(); }

  /// NUL past the end.
  [[nodiscard]] char peek(size_t ahead = 0) const {
    return ahead < reversed_.size() ? reversed_[reversed_.size() - 1 - ahead].byte : '\0';
  }
  [[nodiscard]] Character front() const { return empty() ? last_ : reversed_.back(); }

  Character take() {
    last_ = front();
    if (!empty()) reversed_.pop_back();
    return last_;
  }
  void skip(size_t count) {
    while (count-- > 0) take();
  }

  /// The name that starts so far ahead, as written. `also` has further characters of it.
  [[nodiscard]] std::string name_at(size_t ahead, std::string_view also = "") const;

  /// The first place from `ahead` on that holds no blank, or else no white space.
  [[nodiscard]] size_t after_blanks(size_t ahead) const;
  [[nodiscard]] size_t after_spaces(size_t ahead) const;

  [[nodiscard]] bool is_comment_at(size_t ahead) const {
    return peek(ahead) == '-' && peek(ahead + 1) == '-';
  }
  [[nodiscard]] bool line_ends_at(size_t ahead) const;

  /// At a line's start: whether it is a COMMENT, rather than a column of that name.
  [[nodiscard]] bool is_at_comment_keyword(bool within_statement) const;

  /// Up to the newline.
  void skip_line();

  /// Skips white space and comments.
  void skip_filler();

  /// Moves a quoted text to `out`, and says whether it was closed.
  bool take_quoted(Characters& out, bool spans_lines);

 private:
  Characters reversed_;
  Character last_;
  size_t pushed_ = 0;
};

/// The macros that were defined so far.
class Macros {
 public:
  [[nodiscard]] char sign() const { return sign_; }
  void set_sign(Cursor& in);

  /// Reads what follows the keyword MACRO.
  void define(Input& input);

  /// If a call of a known macro is next, puts its expansion in its place.
  bool expand(Input& input) const;

 private:
  struct Macro {
    std::map<std::string, size_t> parameters;
    Characters body;
  };

  void read_heading(Input& input, std::string& name, Macro& macro) const;
  [[nodiscard]] Characters substitute(const Macro& macro, const std::vector<Characters>& arguments,
                                      const Character& call) const;

  char sign_ = '#';
  std::map<std::string, Macro> macros_;
};

}  // namespace strait::params
