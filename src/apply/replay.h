#pragma once

#include "apply/applier.h"

namespace strait {

struct ReplayReport {
  uint64_t applied = 0;
  uint64_t overtaken = 0;  ///< A later change or a later load has reached their rows.
  uint64_t left = 0;       ///< They failed again, and stay in the file.
  std::string first_error;
  std::string archive;  ///< Where the file as it was has gone; empty when it had no changes.
};

/// Applies the changes in a stopped Replicat's discard file by today's rules, each exactly once,
/// and leaves in the file those that fail again. `group` names the Replicat's lease, which `target`
/// has just taken; afterwards it holds none.
ReplayReport replay_discards(Target& target, const Lease& group, const Routing& routing,
                             Environment& environment, FileSystem& files,
                             const DiscardOptions& options);

/// Throws when a replay of that file was cut short.
void require_no_replay(FileSystem& files, const std::string& path);

}  // namespace strait
