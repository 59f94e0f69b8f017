#pragma once

#include "connectors/mysql/source/position.h"

namespace strait::mysql {

/// A connection on which the server sends its binary log, as to a replica.
class Dump {
 public:
  enum class Extent { endless, to_present_end };

  Dump(const DatabaseUrl& url, const LogPoint& start, const std::stop_token& stop,
       Extent extent = Extent::endless);

  [[nodiscard]] bool has_ended() const { return has_ended_; }

  /// One whole event, valid until the next call; or nullopt when none comes within `patience`.
  [[nodiscard]] std::optional<std::string_view> next(Duration patience);

 private:
  Connection connection_;
  Extent extent_;
  bool has_ended_ = false;
  Duration silence_{};
};

/// For a log that no longer leads on from what was captured.
[[nodiscard]] Error log_has_gap(std::string cause);

}  // namespace strait::mysql
