#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "connectors/mysql/server_error.h"
#include "engine/database_url.h"
#include "engine/sql_session.h"
#include "model/value.h"

namespace strait::mysql {

enum class Flavor { mysql, mariadb };

/// One row of a small result, in the server's text.
class ResultRow {
 public:
  explicit ResultRow(std::vector<std::optional<std::string>> fields) : fields_(std::move(fields)) {}

  [[nodiscard]] size_t size() const { return fields_.size(); }
  [[nodiscard]] bool is_null(size_t column) const { return !fields_.at(column); }

  /// Empty for NULL.
  [[nodiscard]] std::string text(size_t column) const { return fields_.at(column).value_or(""); }

  /// 0 for NULL.
  [[nodiscard]] uint64_t number(size_t column) const;

 private:
  std::vector<std::optional<std::string>> fields_;
};

/// What a statement did. An UPDATE counts the rows that it matched, changed or not.
struct Outcome {
  uint64_t rows = 0;
  uint64_t duplicates = 0;  ///< The rows of an INSERT of several that met an existing row.
  unsigned warnings = 0;
};

/// One session in utf8mb4 and UTC, with every setting pinned that could change how a value is read
/// or written: strict mode, backslash escapes, zero dates allowed, 0 kept in AUTO_INCREMENT.
///
/// No call blocks past a stop request, or for long on a host that has stopped answering. Methods
/// throw ServerError or Stopped. `action` completes "cannot ...". Not thread-safe.
class Connection {
 public:
  /// The views last for the call.
  using RowSink = std::function<void(std::span<const Value> fields)>;

  Connection(DatabaseUrl url, std::stop_token stop);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// One statement, whose whole result is held in memory.
  std::vector<ResultRow> query(std::string_view action, std::string_view sql);

  /// One statement of DDL, which carries `mark`.
  void define(std::string_view action, std::string_view sql);

  /// One statement, whose rows go to `sink` as they arrive. If the sink throws, the connection
  /// ends.
  void stream(std::string_view action, std::string_view sql, const RowSink& sink);

  /// One statement of a user's: the first row of its first result, or no fields.
  std::vector<SqlField> first_row(std::string_view action, std::string_view sql);

  /// Sends and collects.
  Outcome execute(std::string_view action, std::string_view sql);

  /// Sends statements joined by semicolons in one round trip, without waiting for them. Never for
  /// SQL that a user wrote part of. Call collect() before anything else.
  void send(std::string_view action, std::string_view statements);

  /// Adds the outcome of each statement of the last send(), and throws at the first that failed.
  void collect(std::string_view action, std::vector<Outcome>& outcomes);

  /// The outcome of the last.
  Outcome collect(std::string_view action);

  /// For a session that runs SQL of the user's. It can no longer send() several statements.
  void allow_one_statement_only();

  /// Sends a command of the client protocol, such as a request for the binary log.
  void send_command(std::string_view action, uint8_t command, std::string_view payload);

  /// The next reply to send_command, put together if it came in parts, valid until the next call.
  [[nodiscard]] std::string_view read_packet(std::string_view action);

  /// Whether read_packet would find bytes without waiting longer than `patience`.
  [[nodiscard]] bool has_input(Duration patience);

  [[nodiscard]] const DatabaseUrl& url() const;
  [[nodiscard]] const std::stop_token& stop() const;

  /// The one that the URL names.
  [[nodiscard]] const std::string& database() const;

  [[nodiscard]] Flavor flavor() const;

  /// `mysql` or `mariadb`.
  [[nodiscard]] const char* dialect() const;

  /// As 80406 for 8.4.6.
  [[nodiscard]] int server_version() const;

  [[nodiscard]] size_t max_packet_size() const;

  /// The server takes names of tables and databases in any letter case.
  [[nodiscard]] bool folds_names() const;

  /// Equal only for the very same database on the very same server, whatever the address.
  [[nodiscard]] std::string database_identity();

  std::string mark;  ///< For the binary log, of what this session writes. Empty for none.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strait::mysql
