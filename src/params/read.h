#pragma once

#include <string>
#include <vector>

#include "base/file_system.h"
#include "params/parameters.h"

namespace strait {

/// Something to say about one place in a parameter file.
struct Diagnostic {
  enum class Severity : uint8_t {
    notice,
    refused,  ///< Well-formed, but it asks for something that Strait does not do.
    malformed,
  };

  Severity severity = Severity::malformed;
  std::string file;
  size_t line = 0;  ///< 0 when it is about no place.
  size_t column = 0;
  std::string message;
  std::string shown_line;  ///< With any password masked.
  size_t mark = 0;         ///< How many characters of `shown_line` come before the place.
};

[[nodiscard]] std::string_view to_string(Diagnostic::Severity severity);

/// `file:line:column: severity: message`, the line, and a mark under the column.
[[nodiscard]] std::string to_string(const Diagnostic& diagnostic);

struct ReadOptions {
  /// Where GLOBALS is, and where relative INCLUDE and OBEY paths start. Without one, they are
  /// looked for beside the file and in the folder above it.
  std::string home;

  /// The file is about to run, so an INCLUDE or OBEY that is not there is an error.
  bool to_run = false;

  /// Stands for the file's contents, when it is yet to be written.
  std::optional<std::string> text;
};

struct ParameterFile {
  Parameters parameters;  ///< Fit to run only when all diagnostics are notices.
  std::vector<Diagnostic> diagnostics;
};

/// Throws only when `path` itself cannot be read.
[[nodiscard]] ParameterFile read_parameters(FileSystem& files, const std::string& path,
                                            const ReadOptions& options);

/// The file's text, with its passwords masked.
[[nodiscard]] std::string without_secrets(FileSystem& files, const std::string& path,
                                          const std::string& home);

/// Throws one Error with all diagnostics that are not notices, if there are any.
void require_accepted(const std::string& path, const ParameterFile& file);

/// The database of a login, with its password. Throws when the file has none.
[[nodiscard]] DatabaseUrl resolve_login(const Registry& registry, const Login& login,
                                        const std::string& path);

/// `text` as one quoted argument that reads back the same, for a URL, a path or a glob.
[[nodiscard]] std::string quote_argument(std::string_view text);

/// The page that lists every parameter, clause and function, in Markdown.
[[nodiscard]] std::string parameter_reference();

}  // namespace strait
