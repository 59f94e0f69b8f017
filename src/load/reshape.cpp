#include "load/reshape.h"

#include "apply/alteration_plan.h"
#include "base/clock.h"
#include "engine/part_changes.h"
#include "mapping/binding.h"

namespace strait {

void reshape_empty_table(Target& target, const PipelineRules& rules, const TableState& route,
                         const TableDefinition& now) {
  target.claim_definitions();
  const std::optional<TargetTable> table = target.describe(route.target);
  if (!table) throw table_is_gone(*route.schema, route.target);
  SchemaChange change =
      change_between(route.definition ? *route.definition : with_schema(now, *route.schema), now);
  change.left_out = rules.ddl_left_out(route.schema->name);
  const TableAlteration alteration =
      plan_alteration(
          target, rules, route, std::move(change), *table,
          {.is_empty = true, .aside = "_dropped_" + std::to_string(system_clock().now())})
          .alteration;
  target.alter_table(alteration);
  if (route.created_by_us) return;

  // The load builds none for a table of the user's.
  TablePlan added = alteration.after;
  added.definition.indexes =
      parts_missing_from(alteration.before.definition.indexes, added.definition.indexes,
                         [&](const IndexDefinition& after, const IndexDefinition& before) {
                           return is_same_index(alteration, before, after);
                         });
  added.definition.native_alterations.clear();
  target.build_indexes(added);
}

}  // namespace strait
