#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>

#include "connectors/mysql/binlog/compression.h"
#include "connectors/mysql/binlog/control_events.h"
#include "connectors/mysql/binlog/event_spool.h"

namespace strait::mysql {

/// One transaction of the log, less what it rolled back.
struct LoggedTransaction {
  enum class Ending { commit, prepare, commit_prepared, rollback_prepared };

  EventSpool events;  ///< Statements, and the table maps and rows of the wanted database.
  TransactionStart start;
  Ending ending = Ending::commit;
  std::string xid;  ///< Names an XA transaction, in each of its two parts.
};

/// Finds where transactions start and end. The log does hold rows that were rolled back, when their
/// transaction also wrote to a table without transactions, so nothing is passed on before the end.
class TransactionAssembler {
 public:
  enum class Place {
    between,  ///< The event belongs to no transaction.
    inside,
    end,  ///< transaction() is whole until the next call.
  };

  TransactionAssembler(FileSystem& files, const std::string& scratch_directory,
                       std::function<bool(std::string_view database)> is_wanted);

  /// Throws MalformedBytes, also for an event of an unknown type that may not be ignored.
  Place add(const Event& event);

  [[nodiscard]] LoggedTransaction& transaction() { return transaction_; }
  [[nodiscard]] bool is_between() const { return state_ == State::between; }

 private:
  enum class State { between, named, begun };

  void start(const Event& event);
  void add_content(const Event& event);
  void add_query(const Event& event);
  void add_table_map(const Event& event);
  void add_rows(const Event& event);
  void add_payload(const Event& event);
  void roll_back_to(const Query& query);
  void end(LoggedTransaction::Ending ending);

  std::function<bool(std::string_view)> is_wanted_;
  State state_ = State::between;
  LoggedTransaction transaction_;
  absl::flat_hash_map<uint64_t, bool> mapped_;  ///< This statement's tables, and if each is wanted.
  absl::flat_hash_map<std::string, uint64_t> savepoints_;
  PayloadReader payload_;
  std::string scratch_;
};

}  // namespace strait::mysql
