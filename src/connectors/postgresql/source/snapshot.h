#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "engine/database_url.h"
#include "engine/scanner.h"

namespace strait::postgresql {

/// Freezes the database at the starting point of a temporary slot, whose name begins with
/// `slot_name` and which is gone again when this returns. Waits for older transactions to end.
[[nodiscard]] std::unique_ptr<Snapshot> open_snapshot(const DatabaseUrl& url,
                                                      const std::string& slot_name,
                                                      const std::stop_token& stop);

}  // namespace strait::postgresql
