#pragma once

#include "connectors/mysql/connection.h"
#include "engine/inspector.h"

/// A source's binary log, as compare needs it. None of this takes a lock.
namespace strait::mysql {

/// Whether begin_reading can tell of most transactions that it saw them.
[[nodiscard]] bool can_place_reads(Connection& connection);

/// Starts a transaction with a snapshot.
[[nodiscard]] ReadPoint begin_reading(Connection& connection);

/// As the methods of Inspector.
[[nodiscard]] std::optional<FeedSource> find_feed(Connection& connection, const Feed& feed);
[[nodiscard]] std::optional<std::vector<TableId>> tables_with_backlog(Connection& connection,
                                                                      const Feed& feed);

}  // namespace strait::mysql
