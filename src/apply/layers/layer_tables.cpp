#include "apply/layers/layer_tables.h"

#include <fmt/core.h>

#include "apply/layers/journal_sets.h"
#include "mapping/binding.h"

namespace strait {

TablePlan layer_plan(Layer layer, const TableSchema& source, const TableName& table,
                     const SqlSpelling& spelling) {
  TablePlan plan{{.schema = layer_schema(layer, source, spelling), .dialect = kOwnDialect}, table};
  if (layer == Layer::journal) {
    plan.definition.indexes = {{"pkey",
                                IndexDefinition::Kind::primary_key,
                                {layer_columns(layer, spelling).front().name}}};
  }
  return plan;
}

void require_layer_table(Layer layer, const TargetTable& table, const SqlSpelling& spelling) {
  for (const Column& column : layer_columns(layer, spelling)) {
    if (find_column(table, column.name) != nullptr) continue;
    throw Error(
        "cannot write to " + table.name.display(),
        fmt::format("the target has another table of that name, with no column {}", column.name),
        "rename or drop that table");
  }
}

void shape_layer_table(Target& target, const PipelineRules& rules, const TableState& route,
                       const TableDefinition& now) {
  const TableRule& rule = rules.map_of(route);
  const SqlSpelling spelling = target.traits().spelling;
  const TablePlan plan = layer_plan(rule.layer, now.schema, route.target, spelling);
  target.claim_definitions();
  if (const std::optional<TargetTable> table = target.describe(route.target)) {
    require_layer_table(rule.layer, *table, spelling);
    // The table may be older than the route, or an attempt that was cut short may have changed it.
    TableDefinition before{route.definition ? route.definition->schema : now.schema};
    std::erase_if(before.schema.columns, [&](const Column& column) {
      return find_column(*table, column.name) == nullptr;
    });
    if (before.schema.columns.size() <
        (route.definition ? route.definition->schema : now.schema).columns.size())
      before.schema.key.clear();
    SchemaChange change = change_between(before, now);
    for (const Column& column : now.schema.columns) {
      const Column* origin = change.origin_of(column);
      if (origin == nullptr ||
          (keeps_values(origin->type, column.type) &&
           target.fit(origin->type, *find_column(*table, origin->name)) != Fit::alters))
        continue;
      change.renamed.erase(column.name);
      change.replaced.insert(column.name);
    }
    const std::string aside = "_dropped_" + std::to_string(system_clock().now());
    return alter_layer_table(
        target, rule,
        plan_alteration(target, rules, route, change, *table, {.aside = aside}).alteration, change);
  }
  target.create_table(plan);
  if (rule.layer != Layer::journal) return;
  target.build_indexes(plan);
  JournalSets(target).publish(rule.journal_set, route.target, now.schema);
}

void alter_layer_table(Target& target, const TableRule& rule, const TableAlteration& alteration,
                       const SchemaChange& change) {
  if (rule.layer != Layer::journal) return target.alter_table(alteration);
  JournalSets sets(target);
  const TableName& journal = alteration.after.target;
  const TableSchema& before = change.before->schema;
  const TableSchema& after = change.after->schema;
  // Views that are made anew lose their grants.
  if (same_columns(before, after) && before.key == after.key && change.renamed.empty() &&
      change.replaced.empty() && sets.set_of(journal) == rule.journal_set)
    return;
  sets.withdraw(journal);
  target.alter_table(alteration);
  if (target.describe(journal).value().unique_keys.empty())
    target.build_indexes(layer_plan(rule.layer, after, journal, target.traits().spelling));
  sets.publish(rule.journal_set, journal, after);
}

}  // namespace strait
