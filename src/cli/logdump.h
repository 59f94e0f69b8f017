#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trail/keys.h"

namespace strait {

/// A record is selected when it passes every filter that is set.
struct LogdumpOptions {
  std::string trail;  ///< A directory and prefix, such as `home/dirdat/aa`, or one trail file.
  std::shared_ptr<TrailKeys> keys;
  std::vector<std::string> tables;           ///< Globs, as for matches_table.
  std::vector<std::string> kinds;            ///< Names of record kinds, such as `insert`.
  std::optional<uint64_t> from_csn, to_csn;  ///< Both inclusive.
  std::optional<uint64_t> transaction_id;
  std::optional<uint64_t> limit;  ///< Stop after this many selected records.
  bool count = false;
  bool verify = false;
  bool values = false;
  bool json = false;
};

/// Lists, counts or verifies a trail on standard output, and returns the exit code. Throws Error
/// for damage and for options that do not go together.
int logdump(const LogdumpOptions& options);

}  // namespace strait
