#pragma once

#include "engine/registry.h"
#include "manager/home.h"

namespace strait::shell {

/// GGSCI's commands, from standard input. Returns whether none failed.
bool run_shell(const Registry& registry, const Home& home, const std::string& version,
               bool stops_at_error);

/// Logdump's. The home has the keys, and is where relative paths may start.
void run_logdump(const Home& home, const std::string& first_file);

/// The page that lists every command, in Markdown.
[[nodiscard]] std::string command_reference();

}  // namespace strait::shell
