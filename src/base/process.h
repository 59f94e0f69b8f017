#pragma once

#include <optional>
#include <string>
#include <vector>

namespace strait {

/// Runs a command with /bin/sh on our own standard streams, and returns whether it exits with 0.
bool run_shell(const std::string& command);

/// Starts this program in a session of its own, with none of our descriptors, so that it outlives
/// us and holds no pipe open. Returns its process id.
int start_detached(std::vector<std::string> arguments);

/// Collects a child that has ended. False while it runs.
bool has_ended(int child);

/// Collects all that have.
void collect_children();

}  // namespace strait
