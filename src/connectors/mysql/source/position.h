// A position is an ordinal of fixed width, which orders it, and then what the server needs to
// resume there:
//
//   g00000000000000000042 3e11fa47-71ca-11e1-9e33-c80aa9429562:1-42    MySQL with GTIDs
//   m00000000000000000042 0-1-42                                       MariaDB
//   f0000000007.0000000001234 binlog.000007                            MySQL without GTIDs
//
// With GTIDs the ordinal counts them, so it means the same on a promoted replica. Capture's own
// transactions, such as heartbeats, are not in the log: they take steps between two ordinals,
// written `ordinal+step`. A transaction of the log commits at `ordinal>name`, behind every step.
// The first letter names the format.
//
// While XA transactions are prepared, a resume position ends with `|` and the position before the
// oldest of them, from where a new stream reads their rows again. One that the home has
// stored instead is named as `|#name`.

#pragma once

#include "connectors/mysql/binlog/gtid_set.h"
#include "connectors/mysql/source/snapshot.h"
#include "model/position.h"

namespace strait::mysql {

enum class Addressing : char { file = 'f', mysql_gtids = 'g', mariadb_gtids = 'm' };

/// A place between two transactions of the log.
struct LogPoint {
  Addressing addressing = Addressing::file;
  GtidSet gtids;     ///< Empty when addressed by file.
  std::string file;  ///< With GTIDs, this and the offset hold for one server, or are not known.
  uint64_t offset = 0;
  uint64_t step = 0;

  /// Throws Error for text that is no position.
  [[nodiscard]] static LogPoint parse(std::string_view position);

  /// Throws Error when the server's text is malformed.
  [[nodiscard]] static LogPoint at(Addressing addressing, const LogCoordinates& coordinates);

  [[nodiscard]] Position position() const;
  void append_position(Position& out) const;

  /// Where the log's next transaction commits.
  void append_commit_position(Position& out, const Gtid& next) const;

  /// Whether all that commits before `other` commits before this.
  [[nodiscard]] bool has_reached(const LogPoint& other) const;

  /// For the CSN of the next transaction.
  [[nodiscard]] uint64_t sequence_number() const;
};

struct ResumePoint {
  LogPoint point;
  std::optional<LogPoint> oldest_prepared;
  std::vector<std::string> stored;

  /// Throws Error for text that is no position.
  [[nodiscard]] static ResumePoint parse(std::string_view position);
  static void append(Position& out, const LogPoint& point, const LogPoint* oldest_prepared);

  /// Where to ask the server to start.
  [[nodiscard]] LogPoint reading_start() const;
};

/// A place in a file, which a file of the same name in another history does not share.
struct FilePlace {
  std::string file;
  uint64_t offset = 0;
  uint32_t started = 0;  ///< The time of its format description.
};

inline constexpr uint64_t kFirstEventOffset = 4;

/// 12 for `binlog.000012`; 0 for a name that has no number.
[[nodiscard]] uint64_t file_number(std::string_view file);

/// By GTIDs wherever the server has them.
[[nodiscard]] Addressing best_addressing(Connection& connection);

struct LogStatus {
  LogCoordinates end;  ///< Behind all that has committed, and perhaps some that is about to.
  std::string only_databases;     ///< `binlog-do-db`, joined by commas.
  std::string ignored_databases;  ///< `binlog-ignore-db`.
};

/// Throws Error when the server keeps no binary log.
[[nodiscard]] LogStatus read_log_status(Connection& connection);

/// Whoever has reached this holds all that was visible before the call.
[[nodiscard]] LogPoint read_log_end(Connection& connection, Addressing addressing);

}  // namespace strait::mysql
