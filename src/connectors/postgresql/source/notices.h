#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "connectors/postgresql/source/baseline.h"
#include "connectors/postgresql/source/lsn.h"

namespace strait::postgresql {

/// Something that the catalog showed about a table.
struct Notice {
  Baseline baseline;  ///< The table from now on.
  std::optional<std::string> divergence;
  TableName earlier_name;
  bool is_followed = false;  ///< Otherwise the ledger keeps the old baseline after a divergence.
};

/// Carries notices from the catalog watcher into the trail. Only a random ticket goes through the
/// source's log, where it fixes the notice's place among the transactions; anyone may write to
/// that log, so nothing else in it is believed. Thread-safe.
class NoticeBoard {
 public:
  explicit NoticeBoard(Ledger& ledger) : ledger_(ledger) {}

  [[nodiscard]] uint64_t post(Notice notice);

  /// Nullopt for a ticket of an earlier stream, whose finding the watcher will make again.
  [[nodiscard]] std::optional<Notice> find(uint64_t ticket);

  /// The notice is in the transaction that ends at `end`.
  void committed(uint64_t ticket, Lsn end);

  /// Stores the baselines of the notices that the trail holds up to `durable`.
  void settle(Lsn durable);

  /// For the first heartbeat that is sent at `sent_at` or later.
  void post_counters(UnixMicros sent_at, const std::vector<Counter>& counters);
  [[nodiscard]] std::vector<Counter> take_counters(UnixMicros sent_at);

 private:
  Ledger& ledger_;
  std::mutex mutex_;
  std::map<uint64_t, Notice> posted_;
  std::deque<std::pair<Lsn, Baseline>> unsettled_;
  std::map<TableName, std::pair<UnixMicros, Counter>> counters_;
};

/// The contents of the messages that Strait writes to the log, under its slot's name.
enum class MessageKind : char {
  heartbeat = 'H',  ///< Then the run and the time, eight bytes each.
  notice = 'N',     ///< Then the ticket.
};

}  // namespace strait::postgresql
