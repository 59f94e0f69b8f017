#pragma once

#include "apply/pipeline_rules.h"

namespace strait {

struct AlterationCircumstances {
  bool is_empty = false;   ///< The table has been cleared for a load.
  bool was_begun = false;  ///< An attempt that was cut short has changed its columns.
  std::string aside;       ///< Ends the new name of a kept column that is in the way.
};

/// What a route's table still needs of a schema change.
struct AlterationPlan {
  TableAlteration alteration;

  /// Why altering the table would not give it the source's values.
  std::optional<std::string> needs_load;
};

/// `change` has both definitions, and its `left_out` is heeded. A table that does not mirror the
/// source's definition only gains columns and room, and follows renames. Changes nothing.
[[nodiscard]] AlterationPlan plan_alteration(Target& target, const PipelineRules& rules,
                                             const TableState& route, SchemaChange change,
                                             const TargetTable& table,
                                             const AlterationCircumstances& circumstances);

/// The name under which a table or a column is kept when another takes its place.
[[nodiscard]] std::string name_aside(const std::string& name, const std::string& ending);

}  // namespace strait
