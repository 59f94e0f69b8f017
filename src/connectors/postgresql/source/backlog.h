#pragma once

#include "connectors/postgresql/source/slot.h"

namespace strait::postgresql {

/// Reads a stretch of a slot through SQL. The server then sends full packets instead of one for
/// each message, which makes this several times as fast as the replication protocol.
class BacklogReader {
 public:
  /// Where the next stretch should end, or nullopt when the replication protocol suits better.
  /// `read` is how many bytes of log this stream has covered.
  [[nodiscard]] static std::optional<Lsn> choose_end(const SlotState& slot, Lsn resume,
                                                     uint64_t read);

  /// Reads from the slot's confirmed position, and leaves the slot where it is.
  BacklogReader(Connection& connection, const std::string& name, Lsn end);

  /// The next pgoutput message, valid until the next call, or nullopt at the end.
  [[nodiscard]] std::optional<std::string_view> next();

  [[nodiscard]] Lsn end() const { return end_; }
  [[nodiscard]] bool has_started() const { return started_; }

 private:
  Connection& connection_;
  Lsn end_;
  bool started_ = false;
};

}  // namespace strait::postgresql
