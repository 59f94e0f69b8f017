#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/error.h"

namespace strait::shell {

/// The words of one command. Commas part words as spaces do, except in a URL or a password.
/// Whatever must be there and is not throws an Error.
class Words {
 public:
  explicit Words(std::string_view line);

  [[nodiscard]] bool at_end() const { return next_ == words_.size(); }

  /// In upper case; empty at the end.
  [[nodiscard]] std::string peek() const;

  bool accept(std::string_view keyword);
  std::string take(std::string_view what);
  uint64_t number(std::string_view what, uint64_t least = 0, uint64_t most = UINT64_MAX);

  /// In decimal, or as an LSN such as 16/B374D848.
  uint64_t csn();

  /// A date, and a time of day if one follows.
  UnixMicros time();

  /// Also takes the start of one keyword. Any other word is refused, with a suggestion.
  std::string_view choose(std::span<const std::string_view> keywords, std::string_view what);
  std::string_view choose(std::initializer_list<std::string_view> keywords, std::string_view what) {
    return choose({keywords.begin(), keywords.size()}, what);
  }

  /// The line from the next word on, as it was typed.
  std::string take_rest();

  void expect_end() const;

  /// The command ends with `!`, which skips a question.
  [[nodiscard]] bool is_forced() const { return is_forced_; }

 private:
  struct Word {
    std::string text;
    size_t start = 0;
  };

  [[nodiscard]] Error expected(std::string_view what, std::string remedy = "see HELP") const;

  std::string line_;
  std::vector<Word> words_;
  size_t next_ = 0;
  bool is_forced_ = false;
};

/// Whether it may hold a password, even if it is mistyped.
[[nodiscard]] bool is_sensitive(std::string_view line);

/// Fit to show and to log.
[[nodiscard]] std::string masked(const std::string& line);

}  // namespace strait::shell
