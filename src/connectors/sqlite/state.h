#pragma once

#include <optional>
#include <string>

#include "connectors/sqlite/database.h"
#include "engine/target.h"

namespace strait::sqlite {

/// One pipeline's rows in the state tables. The caller begins and commits the transactions.
class PipelineState {
 public:
  /// Creates the tables and the pipeline's row where missing, and makes `lease` its owner.
  static void take_over(Database& database, const Lease& lease);

  [[nodiscard]] static bool exists(Database& database, const std::string& pipeline);

  /// Drops the tables too when no other pipeline is in them.
  static void forget(Database& database, const std::string& pipeline);

  PipelineState(Database& database, Lease lease);

  /// Throws unless the lease is held.
  [[nodiscard]] Checkpoint read_checkpoint();
  void require_lease() { static_cast<void>(read_checkpoint()); }

  /// Throws unless the lease is held and the stored checkpoint is `expected`.
  void advance(const Checkpoint& expected, const Checkpoint& next);

  [[nodiscard]] std::map<TableId, std::string> read_tables();
  void save_table(TableId table, const std::optional<std::string>& state);

 private:
  Database& database_;
  Lease lease_;
  std::optional<Statement> advance_;
};

}  // namespace strait::sqlite
