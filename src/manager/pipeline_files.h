#pragma once

#include <string>
#include <string_view>

/// The text of the two parameter files that `strait replicate` keeps in its home.
namespace strait {

inline constexpr const char* kCaptureGroup = "capture";
inline constexpr const char* kApplyGroup = "apply";

// An exact copy of every table, as yet without a login.
extern const char* const kCaptureTemplate;
extern const char* const kApplyTemplate;

/// `text` with one line `keyword arguments` in place of those that start with the keyword, or else
/// after its login or its first line. Without arguments there is no such line.
[[nodiscard]] std::string with_line(std::string_view text, std::string_view keyword,
                                    const std::string& arguments);

[[nodiscard]] bool has_line(std::string_view text, std::string_view keyword);

// What --history and --journal add to the Replicat's file.
inline constexpr const char* kHistoryStatement = "MAP *.*, TARGET *, HISTORY;";
inline constexpr const char* kJournalStatement = "MAP *.*, TARGET *, JOURNAL;";

/// With that line at its end.
[[nodiscard]] std::string with_statement(std::string text, std::string_view statement);

}  // namespace strait
