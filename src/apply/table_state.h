#pragma once

#include <map>
#include <string>

#include "engine/target.h"
#include "mapping/table_rule.h"

namespace strait {

/// How far one route of a replicated table has come. Kept on the target, in step with its rows.
struct TableState {
  enum class Phase {
    pending,  ///< Its rows must be copied, and any that it has are ours to clear.
    copied,   ///< It has its rows as of `start`.
    indexed,  ///< It has its indexes too, and takes changes.
    live,     ///< It has its foreign keys too.
  };

  Phase phase = Phase::pending;
  TableName target;
  bool created_by_us = false;

  /// The user vouches that its rows match the source's, so nothing is cleared or copied.
  bool keep_rows = false;

  /// Transactions that commit before this are in the loaded rows.
  Position start;

  /// The source's columns as the trail has them, when the target last took them.
  SchemaRef schema;

  /// Its foreign keys, as of `start`, whose actions on it the source's log omits.
  std::vector<ForeignKey> cascades;

  std::string rule = kPlainCopyKey;  ///< The TableRule::key of its MAP statement.
};

/// A table's first route is under the table's id, and any others under numbers of their own.
using TableStates = std::map<TableId, TableState>;

[[nodiscard]] std::string serialize_table_state(const TableState& state);
[[nodiscard]] TableStates parse_table_states(const TargetState& stored);

/// Durably stores the states of `changed`, and leaves the checkpoint where it is.
void save_table_states(Target& target, const Checkpoint& checkpoint, const TableStates& changed);

}  // namespace strait
