#pragma once

#include "connectors/postgresql/connection.h"
#include "engine/inspector.h"

namespace strait::postgresql {

/// Their positions are rows, so they belong to the transaction's snapshot.
[[nodiscard]] std::vector<Feed> read_pipelines(Connection& target);

[[nodiscard]] std::map<TableId, std::string> read_table_states(Connection& target,
                                                               const std::string& pipeline);

/// Their positions are of now, so they hold only for snapshots taken afterwards.
[[nodiscard]] std::vector<Feed> read_subscriptions(Connection& target);

[[nodiscard]] std::optional<FeedSource> find_slot(Connection& source, const Feed& feed);

[[nodiscard]] std::vector<FedTable> read_published_tables(Connection& source, const Feed& feed);

// These two run outside any transaction.

void flush_server_log(Connection& source);

[[nodiscard]] std::optional<std::vector<TableId>> peek_backlog(Connection& source,
                                                               const Feed& feed);

}  // namespace strait::postgresql
