#pragma once

#include "connectors/mysql/source/position.h"

namespace strait::mysql {

/// A connection on which the server sends its binary log, as to a replica.
class Dump {
 public:
  Dump(const DatabaseUrl& url, const LogPoint& start, const std::stop_token& stop);

  /// One whole event, valid until the next call; or nullopt when none comes within `patience`.
  [[nodiscard]] std::optional<std::string_view> next(Duration patience);

 private:
  Connection connection_;
  Duration silence_{};
};

/// For a log that no longer leads on from what was captured.
[[nodiscard]] Error log_has_gap(std::string cause);

}  // namespace strait::mysql
