#pragma once

#include "apply/alteration_plan.h"

/// The definitions of history and journal tables. Each function may commit.
namespace strait {

/// Its types are the plain ones of a table from another engine, so that it outlives any of the
/// source's own.
[[nodiscard]] TablePlan layer_plan(Layer layer, const TableSchema& source, const TableName& table,
                                   const SqlSpelling& spelling);

/// Throws unless `table`, which is there, is such a layer's.
void require_layer_table(Layer layer, const TargetTable& table, const SqlSpelling& spelling);

/// Creates the route's table for a source that is as `now` says, or brings it there from the
/// route's own definition. A column whose values would not survive that is kept under another name.
void shape_layer_table(Target& target, const PipelineRules& rules, const TableState& route,
                       const TableDefinition& now);

/// As Target::alter_table, for a table of any layer. A journal's views follow.
void alter_layer_table(Target& target, const TableRule& rule, const TableAlteration& alteration,
                       const SchemaChange& change);

}  // namespace strait
