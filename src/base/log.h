#pragma once

#include <string>
#include <string_view>

/// Messages for the operator: standard error, and the home's log once it is attached.
/// Thread-safe. A log that cannot be written never stops replication.
namespace strait::log {

void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);

/// Shows a line that the next one replaces on a terminal. It is not kept in the log file.
void progress(std::string_view line);

/// Erases that line, before other output reaches the terminal.
void clear_progress();

/// Also appends every later message to the file at `path`, which is rotated as it grows.
void attach_file(const std::string& path);

}  // namespace strait::log
