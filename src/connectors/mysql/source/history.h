#pragma once

#include "connectors/mysql/source/position.h"
#include "engine/source.h"

namespace strait::mysql {

/// Tells whether a server's log leads on from the one that was captured. GTIDs alone cannot: a log
/// that was reset or cut, or another MariaDB with the same server_id, gives out the same ones
/// again.
class History {
 public:
  History(Connection& connection, Ledger& ledger);

  /// Starts afresh at the end of this server's log.
  void adopt();

  /// Where the last adopt() started. Throws when there was none.
  [[nodiscard]] LogPoint start() const;

  /// That of the last adopt(), or else the one that it would choose.
  [[nodiscard]] Addressing addressing() const;

  /// Throws unless the server has all that led to `resume`, and all that followed.
  void require_continuity(const ResumePoint& resume);

  /// Notes a place that the trail has reached. Does not use the connection.
  void anchor_at(const FilePlace& place);

  [[nodiscard]] LogRetention retention();

 private:
  struct LogFile {
    std::string name;
    uint64_t size = 0;
  };

  std::vector<LogFile> list_files();
  uint32_t start_time_of(const std::string& file);
  void require_anchor(const FilePlace& anchor);

  Connection& connection_;
  Ledger& ledger_;
  std::string server_;
};

}  // namespace strait::mysql
