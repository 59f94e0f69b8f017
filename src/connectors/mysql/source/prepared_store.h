#pragma once

#include <chrono>
#include <deque>
#include <mutex>

#include "connectors/mysql/binlog/assembler.h"
#include "connectors/mysql/source/position.h"
#include "engine/source.h"

namespace strait::mysql {

/// An XA transaction whose rows are in the log, and whose outcome is not yet.
struct PreparedTransaction {
  std::string xid;
  std::string name;
  EventSpool events;
  LogPoint start;
  std::chrono::steady_clock::time_point held_since = std::chrono::steady_clock::now();
  bool is_stored = false;
};

/// Keeps such transactions in the home, so that a restart need not read the log from their start.
class PreparedStore {
 public:
  explicit PreparedStore(const SourceContext& context) : context_(context) {}

  /// The same each time that the log is read.
  [[nodiscard]] static std::string name_for(const LoggedTransaction& transaction);

  /// Durable on return.
  void save(PreparedTransaction& transaction);
  [[nodiscard]] PreparedTransaction load(const std::string& name) const;

  /// Deletes the others, except those that a stream from `reading_start` would meet again.
  void keep_only(const std::vector<std::string>& names, const LogPoint* reading_start) const;

  // These two are thread-safe.

  /// Its outcome is the log's next transaction after `point`.
  void note_end(const std::string& name, const LogPoint& point);
  void remove_ended(const Position& resume);

 private:
  [[nodiscard]] std::string path_of(const std::string& name) const {
    return context_.state_directory + '/' + name;
  }

  const SourceContext& context_;
  std::mutex mutex_;
  std::deque<std::pair<std::string, LogPoint>> ended_;
};

}  // namespace strait::mysql
