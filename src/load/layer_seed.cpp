#include "load/layer_seed.h"

#include "apply/layers/layer_rows.h"
#include "apply/layers/layer_tables.h"

namespace strait {

TableState begin_layer_seed(const LoadContext& context, TableLoad& table, const TableState& earlier,
                            TableState route, const std::set<TableName>& cleared) {
  Target& target = context.target;
  const TableRule& rule = context.rules.map_of(route);
  const ChangeContext snapshot{{.csn = table.snapshot_csn, .commit_time = table.snapshot_time}};
  shape_layer_table(target, context.rules, earlier, *route.definition);
  route.created_by_us = false;  // It is to have none of the source's indexes and foreign keys.
  route.keep_rows = rule.layer == Layer::journal &&
                    JournalSets(target).describe(rule.journal_set).subscribers.empty();
  target.begin();
  if (rule.layer == Layer::history) {
    table.seed_rank = begin_history_seed(target, rule, route.target, snapshot, route.seed_start);
    route.seed_start = table.snapshot_csn;
  } else if (route.keep_rows) {
    route.seed_start.reset();
  } else {
    LayerRows rows(target);
    if (route.seed_start) {
      rows.undo_seed(rule, route.target, static_cast<int64_t>(*route.seed_start),
                     table.snapshot_time);
    } else if (cleared.contains(copy_of_journal(route.target))) {
      rows.note_emptied(rule, route.target, snapshot);
    }
    route.seed_start = rows.last_id(rule.journal_set);
    rows.flush();
  }
  target.save_table_state(table.key, serialize_table_state(route));
  target.commit(context.checkpoint, Durability::durable);
  return route;
}

}  // namespace strait
