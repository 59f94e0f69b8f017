#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/postgresql/connection.h"

namespace strait::postgresql {

/// A statement that one Session prepares when it is first sent.
struct Statement {
  std::string action;  ///< Completes "cannot ...".
  std::string sql;
  std::vector<Oid> parameter_types;

  /// The error for a row count other than the expected one.
  std::function<Error(uint64_t expected, uint64_t found)> miscounted;

  // The Session's own.
  std::string name;
  uint64_t prepared_in_era = 0;
};

using StatementRef = std::shared_ptr<Statement>;

/// A connection that sends statements without waiting for their results, in libpq's pipeline mode.
/// A statement that failed or miscounted throws from a later call, finish() at the latest. After
/// that only rollback() is of use.
class Session {
 public:
  /// In binary format; nullopt is NULL.
  using Parameter = std::optional<std::string_view>;

  Session(DatabaseUrl url, std::stop_token stop) : connection_(std::move(url), std::move(stop)) {}

  void send(const StatementRef& statement, std::span<const Parameter> parameters = {},
            std::optional<uint64_t> expected_rows = {});

  /// Waits until all that was sent has succeeded.
  void finish();

  /// The connection, for ordinary queries and COPY, once all that was sent has succeeded.
  [[nodiscard]] Connection& direct();

  /// Drops outstanding results, and ends any COPY and any transaction.
  void rollback();

  /// Likewise, but only back to a savepoint, which it ends.
  void roll_back_to(const std::string& savepoint);

 private:
  struct Outstanding {
    StatementRef statement;
    std::optional<uint64_t> expected_rows;
    bool prepares = false;
  };

  void prepare(const StatementRef& statement);
  void forget_prepared();
  void check_oldest();
  void send_sync();
  void discard_results();
  [[nodiscard]] bool is_pipelined() const;

  Connection connection_;
  std::deque<Outstanding> outstanding_;
  size_t unflushed_bytes_ = 0;
  int unanswered_syncs_ = 0;

  size_t unconfirmed_prepares_ = 0;
  uint64_t era_ = 1;  ///< Ends when the server's prepared statements are dropped.
  size_t prepared_count_ = 0;
  size_t prepared_bytes_ = 0;

  std::vector<const char*> values_;
  std::vector<int> lengths_;
  std::vector<int> formats_;
};

}  // namespace strait::postgresql
