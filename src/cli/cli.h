#pragma once

#include <string>

namespace strait {

/// Runs the command in the arguments, and returns the exit code.
int run_command_line(int count, char** values, const std::string& version);

}  // namespace strait
