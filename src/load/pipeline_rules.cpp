#include "load/pipeline_rules.h"

#include "mapping/chunk_mapper.h"

namespace strait {

SchemaRef PipelineRules::captured(const TableSchema& source) const {
  return captured_schema(RowMapper(std::make_shared<TableSchema>(source),
                                   *capture_rules.at(source.id), nullptr, captures),
                         source.name);
}

bool PipelineRules::follows_source(const TableState& route) const {
  return capture_of(route).keeps_operations() && map_of(route).keeps_operations();
}

bool PipelineRules::copies_every_row(const TableState& route) const {
  return follows_source(route) && capture_of(route).filters.empty() &&
         map_of(route).filters.empty();
}

bool PipelineRules::may_create_target(const TableState& route) const {
  const TableRule& capture = capture_of(route);
  return follows_source(route) && !capture.has_column_map && capture.listed_columns.empty() &&
         !map_of(route).has_column_map;
}

bool PipelineRules::needs_old_rows(const TableSchema& source, const TableState& route,
                                   const TargetTable* target) const {
  if (source.key.empty() || source.whole_old_rows) return false;
  const TableRule& map = map_of(route);
  return RowMapper(std::make_shared<TableSchema>(source), capture_of(route), nullptr, captures)
             .needs_old_rows() ||
         RowMapper(captured(source), map, target, applies).needs_old_rows();
}

}  // namespace strait
