#pragma once

#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "connectors/postgresql/result.h"
#include "connectors/postgresql/server_error.h"
#include "engine/database_url.h"

namespace strait::postgresql {

/// One session, with every setting pinned that could change how a value reads, and with only its
/// default schema on the search path.
///
/// No call blocks past a stop request, or for long on a server that has stopped answering. Methods
/// throw ServerError or Stopped. `action` completes "cannot ...". Not thread-safe.
class Connection {
 public:
  enum class Protocol { sql, replication };
  using Parameters = std::vector<std::string>;

  Connection(DatabaseUrl url, std::stop_token stop, Protocol protocol = Protocol::sql);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Runs `sql` and returns the last result. Without parameters it may hold several statements.
  /// For COPY it returns when the transfer starts.
  Result query(std::string_view action, const std::string& sql, const Parameters& parameters = {});

  /// As query, but the server refuses more than one statement. For SQL that a user wrote part of.
  Result query_one(std::string_view action, const std::string& sql,
                   const Parameters& parameters = {});

  /// As query, for a fixed text that is run for table after table, and costs more to plan than to
  /// run.
  Result query_catalog(std::string_view action, const std::string& sql,
                       const Parameters& parameters);

  /// For a session that reads little but the catalog, whose statistics are often out of date.
  void plan_for_catalog();

  /// Call it with DEALLOCATE ALL.
  void forget_catalog_plans() { catalog_queries_.clear(); }

  /// As query_one, for a COPY from the server.
  void start_copy_out(std::string_view action, const std::string& sql);

  /// The next message of a COPY from the server, valid until the next call; nullopt after the last.
  [[nodiscard]] std::optional<std::string_view> read_copy(std::string_view action);

  /// As read_copy, but empty instead of waiting when no whole message has been received.
  [[nodiscard]] std::optional<std::string_view> try_read_copy(std::string_view action);

  void write_copy(std::string_view action, std::string_view bytes);
  Result end_copy(std::string_view action);

  // For callers that drive libpq themselves. The connection is in nonblocking mode.

  [[nodiscard]] PGconn* raw() const { return connection_.get(); }

  /// Throws unless a PQsend or PQput function returned `status` for success.
  void require_sent(std::string_view action, int status) const;

  /// Sends all that is queued, taking in replies meanwhile so that neither side can block.
  void flush(std::string_view action);

  /// Takes in what has arrived, without waiting.
  void receive(std::string_view action);

  /// Waits for poll(2) `events`. Another thread may use the connection meanwhile.
  void wait(std::string_view action, int events);

  /// Waits for more of a COPY, which under load is left to gather for a moment.
  void gather(std::string_view action);

  /// Waits for PQgetResult. A failed statement is returned, not thrown.
  [[nodiscard]] Result next_result(std::string_view action);

  [[nodiscard]] ServerError error_in(std::string_view action, const Result& failed) const;

  [[nodiscard]] const DatabaseUrl& url() const { return url_; }
  [[nodiscard]] const std::stop_token& stop() const { return stop_; }
  [[nodiscard]] const std::string& default_schema() const { return default_schema_; }

  /// As 150004 for 15.4.
  [[nodiscard]] int server_version() const { return PQserverVersion(raw()); }

  /// How long the server may say nothing before it is suspect: three times connect_timeout.
  [[nodiscard]] Duration patience() const { return 3 * connect_timeout_; }

  /// Equal only for the very same database, whatever the address.
  [[nodiscard]] std::string database_identity();

  /// Whether something between us and the server, such as a pooler, stands in for the session.
  [[nodiscard]] bool is_proxied() const { return backend_pid_ != PQbackendPID(raw()); }

 private:
  struct CatalogQuery {
    std::string name;
    uint64_t runs = 0;
  };

  void connect();
  /// False when a host stays silent.
  bool try_to_connect(const std::string& failure,
                      const std::map<std::string, std::string>& overrides);
  void pin_settings();
  bool backend_is_working();
  Result finish(std::string_view action);
  [[nodiscard]] std::string failure(std::string_view action) const;

  DatabaseUrl url_;
  std::stop_token stop_;
  Protocol protocol_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
  std::unique_ptr<char, decltype(&PQfreemem)> copy_message_{nullptr, PQfreemem};
  Duration connect_timeout_{};
  std::string default_schema_;
  int backend_pid_ = 0;
  std::chrono::steady_clock::time_point last_wake_;
  std::map<std::string, CatalogQuery> catalog_queries_;
  uint64_t catalog_plans_ = 0;
  bool has_wide_buffer_ = false;
};

}  // namespace strait::postgresql
