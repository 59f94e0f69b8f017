#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/schema.h"
#include "model/value.h"

namespace strait {

/// One statement that a user wrote, or a call of a stored procedure.
struct UserSql {
  /// The text before, between and after the markers. Empty for a procedure.
  std::vector<std::string> pieces;
  TableName procedure;
  std::vector<std::string> argument_names;  ///< Of the procedure, one for each argument.

  /// The statement, with what `marker` gives for each argument's index in its place.
  template <typename Marker>
  [[nodiscard]] std::string joined(const Marker& marker) const {
    std::string sql = pieces.front();
    for (size_t i = 1; i < pieces.size(); ++i) sql += marker(i - 1) + pieces[i];
    return sql;
  }
};

struct SqlArgument {
  Value value;
  LogicalType type = LogicalType::text;  ///< One of decimal, binary and text.
};

struct SqlField {
  std::string name;
  LogicalType type = LogicalType::text;
  std::optional<std::string> bytes;  ///< In the canonical encoding; nullopt for NULL.
};

/// Who a session is, and where.
struct SessionFacts {
  std::string database;
  std::string user;
  std::string server;
  std::string version;
};

/// A connection on which users' own SQL runs, within its transaction if one is open.
class SqlSession {
 public:
  virtual ~SqlSession() = default;

  /// Returns the first row of the result, or no fields. Arguments never become SQL.
  virtual std::vector<SqlField> run(const UserSql& sql, std::span<const SqlArgument> arguments) = 0;

  [[nodiscard]] virtual SessionFacts facts() = 0;

  // Within a transaction. `name` is a plain word, and savepoints with different names nest.

  /// First waits for all earlier writes, and throws their errors.
  virtual void savepoint(const std::string& name) = 0;

  /// Waits for the writes since the savepoint, and ends it unless one of them throws.
  virtual void release_savepoint(const std::string& name) = 0;

  /// Undoes those writes and ends the savepoint. Safe after any Error that is not transient.
  virtual void roll_back_to(const std::string& name) = 0;
};

}  // namespace strait
