#pragma once

#include "verify/options.h"

namespace strait {

/// A TABLE or MAP statement, and the file that it is in.
struct RuleInFile {
  const TableRule* rule = nullptr;
  const RuleSet* file = nullptr;
};

/// One way by which a source table's rows reach a target table. It points into a CompareContext.
struct TableRoute {
  ListedTable source;
  TableName captured_as;  ///< Its name in the trail.
  TableName target;
  RuleInFile capture;
  RuleInFile apply;
  const TableState* state = nullptr;  ///< Under a pipeline.
  bool source_is_gone = false;

  /// Why the source's rows do not tell what the target should hold.
  std::optional<std::string> error;

  /// Whether the target gets a row for each change, and so is no copy.
  [[nodiscard]] bool makes_history() const;

  /// Whether the statements leave rows as they are, whatever columns the tables have.
  [[nodiscard]] bool is_plain() const;

  /// Equal for routes that give the same rows from like tables, if @RANGE is always true.
  [[nodiscard]] std::string effect() const;
};

/// The pipeline's routes, or else those that the mapping gives `sources`; none without either.
/// Routes that differ only in @RANGE are given once.
[[nodiscard]] std::vector<TableRoute> find_table_routes(const CompareContext& context,
                                                        const std::vector<ListedTable>& sources,
                                                        const InspectorTraits& source_traits,
                                                        const std::vector<ListedTable>& targets,
                                                        const InspectorTraits& target_traits);

}  // namespace strait
