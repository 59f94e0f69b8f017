#pragma once

#include <map>
#include <span>

#include "connectors/postgresql/connection.h"
#include "engine/source.h"

namespace strait::postgresql {

/// A pipeline's event triggers, and the schema that has their functions and tables.
///
/// After each DDL statement they insert the table's shape before and after it into a published
/// table, which only their owner can write. So the change reaches the log in its place among the
/// rows, and cannot be forged.
class DdlTrigger {
 public:
  /// Why a table's shape is recorded from outside the triggers.
  enum class Occasion {
    loaded,   ///< A snapshot will cover all before it.
    adopted,  ///< It was watched without triggers until now.
    lapsed,   ///< It was not watched at all.
    missed,   ///< It changed, and the triggers did not tell.
  };

  DdlTrigger(Connection& connection, const SourceContext& context);

  [[nodiscard]] static std::string schema_name(const SourceContext& context) {
    return "_strait_" + context.pipeline;
  }

  [[nodiscard]] bool is_installed();

  /// What keeps this role from having them, as a warning.
  [[nodiscard]] std::optional<Finding> find_obstacle();

  /// Creates them or brings them up to date. The publication must exist.
  void install(const NewTables& tables);

  /// Throws if what the triggers record may have been kept out of the stream.
  void require_published();

  /// The ledger takes over the replica identities that they changed.
  void drop();

  /// Keeps this session's own statements from firing them.
  void hold_off();

  /// The tables that they follow, with the digests of their facts.
  [[nodiscard]] std::map<TableId, std::string> digests();

  void record(TableId table, Occasion occasion);
  void forget(std::span<const TableId> tables);

  /// Moves their notes of original replica identities to the ledger.
  void hand_over_identities();

 private:
  void publish_shapes();
  [[nodiscard]] std::string in_schema(std::string_view sql) const;

  Connection& connection_;
  Ledger& ledger_;
  std::string publication_;
  std::string schema_;
};

}  // namespace strait::postgresql
