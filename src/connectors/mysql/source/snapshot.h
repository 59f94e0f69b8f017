#pragma once

#include <functional>
#include <memory>

#include "connectors/mysql/connection.h"
#include "engine/scanner.h"

namespace strait::mysql {

/// A place in one server's binary log.
struct LogCoordinates {
  std::string file;
  uint64_t offset = 0;
  std::string
      gtids;  ///< All that commits before it, as the server writes that; empty without GTIDs.
};

/// Opens up to `readers` sessions that all see the database as of one place in the log, which
/// `to_position` names. The snapshot lends a session to each scanner, and takes it back afterwards.
[[nodiscard]] std::unique_ptr<Snapshot> take_snapshot(
    const DatabaseUrl& url, size_t readers,
    const std::function<Position(const LogCoordinates&)>& to_position, const std::stop_token& stop);

}  // namespace strait::mysql
