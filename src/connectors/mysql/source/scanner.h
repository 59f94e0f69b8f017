#pragma once

#include <functional>

#include "connectors/mysql/connection.h"
#include "engine/scanner.h"

namespace strait::mysql {

/// Gives a session that is in the snapshot, for as long as the pointer is held.
using BorrowSession = std::function<std::shared_ptr<Connection>()>;

[[nodiscard]] std::unique_ptr<Scanner> open_scanner(const DatabaseUrl& url, BorrowSession borrow,
                                                    const std::stop_token& stop);

}  // namespace strait::mysql
