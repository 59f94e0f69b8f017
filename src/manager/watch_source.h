#pragma once

#include <functional>
#include <set>
#include <stop_token>

#include "engine/source.h"

namespace strait {

struct WatchContext {
  std::function<std::unique_ptr<Source>(std::stop_token)> open_source;
  std::function<bool(const TableName&)> selects;
  std::function<void(const TableName&)> on_new_table;
  std::set<TableId> known;  ///< Empty for those that it finds at first.
  std::function<void(const LogRetention&)> on_retention;  ///< May be empty.
};

/// Reports the log that the source keeps for us, and tables that appear. Ends only when stopped.
void watch_source(const WatchContext& context, const std::stop_token& stop);

}  // namespace strait
