#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/file_system.h"

struct sqlite3;
struct sqlite3_stmt;

namespace strait::sqlite {

/// An identifier, quoted for SQL.
[[nodiscard]] std::string quote(std::string_view name);

/// A SQL function of one value. SQLite's own comparisons take -0 for 0.
inline constexpr std::string_view kIsNegativeZero = "strait_is_negative_zero";

/// One connection, on which triggers and foreign keys are off. Not thread-safe.
class Database {
 public:
  enum class IfMissing { fail, create };
  enum class Access { read_write, read_only };

  Database(std::string path, IfMissing if_missing, std::stop_token stop,
           Duration lock_timeout = std::chrono::seconds(5), Access access = Access::read_write);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  /// Throws unless the file is a database that stores text as we send it.
  void require_utf8();

  /// Puts the file in WAL mode, which commit() relies on.
  void prepare_for_writing();

  void execute(const std::string& sql, std::string_view action = "write");

  /// Takes the write lock at once, so that no later statement has to wait for it.
  void begin();
  void commit(Durability durability);
  void rollback();

  /// SQLite ends a transaction by itself after some errors, and would then commit each statement.
  void require_transaction() const;
  [[nodiscard]] bool in_transaction() const;

  /// The rows that the last statement changed.
  [[nodiscard]] size_t changes() const;

  /// Throws the Error for a result code, or Stopped. `action` follows "cannot".
  [[noreturn]] void fail(int code, std::string_view action) const;

  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }

 private:
  struct Close {
    void operator()(sqlite3* handle) const;
  };

  bool wait_for_lock(int attempts);
  void let_others_write();
  void sync_log();

  std::string path_;
  std::stop_token stop_;
  Duration lock_timeout_;
  std::unique_ptr<sqlite3, Close> handle_;

  using Time = std::chrono::steady_clock::time_point;
  Time turn_start_;
  Time lock_released_;
  Time::duration unlocked_in_turn_{};
};

/// A transaction that is rolled back unless committed.
class Transaction {
 public:
  explicit Transaction(Database& database) : database_(database) { database_.begin(); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit(Durability durability);

 private:
  Database& database_;
  bool committed_ = false;
};

/// A prepared statement. Parameters count from 1 and columns from 0. Bound bytes are not copied.
class Statement {
 public:
  Statement(Database& database, std::string_view sql, std::string action = "read the catalog");

  Statement& bind_null(int parameter);
  Statement& bind_integer(int parameter, int64_t number);
  Statement& bind_real(int parameter, double number);
  Statement& bind_text(int parameter, std::string_view text);
  Statement& bind_blob(int parameter, std::string_view bytes);

  /// Moves to the next row. After the last, the statement is ready to run again.
  [[nodiscard]] bool next();

  /// Runs to the end and returns the number of rows that came.
  size_t run();

  [[nodiscard]] int64_t integer(int column) const;
  [[nodiscard]] std::string text(int column) const;

  [[nodiscard]] sqlite3_stmt* handle() const { return handle_.get(); }

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const;
  };

  Statement& checked(int code);

  Database* database_;
  std::string action_;
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

}  // namespace strait::sqlite
