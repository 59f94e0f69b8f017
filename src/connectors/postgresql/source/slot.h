#pragma once

#include <optional>
#include <string>

#include "connectors/postgresql/connection.h"
#include "connectors/postgresql/source/lsn.h"
#include "engine/source.h"

namespace strait::postgresql {

/// The name of a pipeline's slot, and of its publication.
[[nodiscard]] inline std::string object_name(const SourceContext& context) {
  return "strait_" + context.pipeline;
}

struct SlotState {
  Lsn restart = 0;    ///< Decoding reads from here.
  Lsn confirmed = 0;  ///< It sends the transactions that commit from here on.
  Lsn log_end = 0;    ///< The server has flushed its log up to here.
  std::optional<uint64_t> headroom;
  bool lost = false;
  int holder = 0;  ///< The process that uses it.
};

/// A pipeline's replication slot.
class Slot {
 public:
  Slot(Connection& connection, const SourceContext& context)
      : connection_(connection), ledger_(*context.ledger), name_(object_name(context)) {}

  [[nodiscard]] std::optional<SlotState> read();

  /// Replaces any earlier slot with one that starts now.
  void recreate();

  void drop();

  /// Waits briefly for an earlier session to let go, and throws unless the slot still has all
  /// that commits from `resume` on. A `resume` of 0 becomes the slot's start.
  SlotState require_continuity(Lsn& resume);

  /// Lets the server discard the log before `to`.
  void advance(Lsn to);

 private:
  std::optional<SlotState> wait_until_free();

  Connection& connection_;
  Ledger& ledger_;
  std::string name_;
};

}  // namespace strait::postgresql
