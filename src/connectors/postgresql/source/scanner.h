#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "engine/database_url.h"
#include "engine/scanner.h"

namespace strait::postgresql {

/// A snapshot that some open transaction offers to other sessions.
struct ExportedSnapshot {
  std::string name;
  std::string transactions;  ///< pg_current_snapshot(), as the name may recur after a restart.
};

[[nodiscard]] std::unique_ptr<Scanner> open_scanner(const DatabaseUrl& url,
                                                    ExportedSnapshot snapshot,
                                                    const std::stop_token& stop);

}  // namespace strait::postgresql
