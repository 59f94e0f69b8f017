#pragma once

#include "params/cursor.h"

namespace strait::params {

/// How one file is to be read.
struct Surroundings {
  FileSystem& files;
  std::vector<std::string> folders;  ///< Where relative paths may start.
  bool to_run = false;
  std::string charset;  ///< For a file that names none; empty for UTF-8.
};

/// Nullopt when it is missing. Of a file that is too long, only enough to tell so.
[[nodiscard]] std::optional<std::string> read_source(FileSystem& files, const std::string& path);

/// Splits a file into statements, acting on those that only shape its text: MACRO, MACROCHAR,
/// INCLUDE and OBEY. A statement that is at fault is reported and left out.
[[nodiscard]] std::vector<Statement> read_statements(const std::string& path, std::string text,
                                                     const Surroundings& surroundings,
                                                     Sources& sources);

}  // namespace strait::params
