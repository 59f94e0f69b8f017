#pragma once

#include <deque>
#include <string>
#include <vector>

#include "params/read.h"

namespace strait::params {

using Severity = Diagnostic::Severity;

/// A byte's offset in all the files that were read, laid end to end.
using Origin = uint32_t;

/// Thrown to give up on one statement.
struct Problem {
  Severity severity = Severity::malformed;
  Origin origin = 0;
  std::string message;
};

/// The texts behind one parameter file, and what there is to say about them.
class Sources {
 public:
  static constexpr size_t kMostDiagnostics = 500;

  /// Returns the origin of its first byte.
  Origin add(std::string path, std::string_view text, std::optional<Origin> included_at);

  [[nodiscard]] Place place(Origin origin) const;
  [[nodiscard]] const std::string& path(Origin origin) const { return file_of(origin).path; }

  /// Whether `origin` is in the file at `path`, or in one that it brought in.
  [[nodiscard]] bool is_within(Origin origin, const std::string& path) const;

  /// Keeps a byte out of all diagnostics, earlier ones too.
  void hide(Origin origin) { shown_[origin] = kHidden; }
  [[nodiscard]] bool is_hidden(Origin origin) const { return shown_[origin] == kHidden; }

  void report(Problem problem);
  void notice(Origin origin, std::string message) {
    report({Severity::notice, origin, std::move(message)});
  }
  void refuse(Origin origin, std::string message) {
    report({Severity::refused, origin, std::move(message)});
  }

  /// There are so many errors that reading on would help nobody.
  [[nodiscard]] bool is_full() const { return errors_ >= kMostDiagnostics; }

  /// The first file, less what is hidden.
  [[nodiscard]] std::string shown_text() const;

  /// In the order of the files.
  [[nodiscard]] std::vector<Diagnostic> diagnostics() const;

 private:
  static constexpr char kHidden = '\0';

  struct File {
    std::string path;
    Origin start = 0;
    size_t first_line = 0;
    std::optional<Origin> included_at;
  };

  [[nodiscard]] const File& file_of(Origin origin) const;
  [[nodiscard]] size_t line_of(Origin origin) const;
  [[nodiscard]] size_t column_of(Origin origin) const;
  [[nodiscard]] Diagnostic describe(const Problem& problem) const;
  void hide_passwords(Origin start, std::string_view text);

  std::deque<File> files_;
  std::string shown_;
  std::vector<Origin> line_starts_;
  std::vector<Origin> continuation_bytes_;  ///< Of UTF-8; they take no column.
  std::vector<Problem> problems_;
  size_t errors_ = 0;
};

}  // namespace strait::params
