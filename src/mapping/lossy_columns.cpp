#include "mapping/lossy_columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "mapping/row_guard.h"

namespace strait {

void LossyColumns::add(const TableSchema& table, std::span<const ColumnType> target) {
  std::map<Misfit, std::vector<std::string>> columns;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const ValueGuard guard(table.columns[i].type, target[i]);
    for (const Misfit risk : guard.risks()) columns[risk].push_back(table.columns[i].name);
  }
  for (const auto& [risk, names] : columns) {
    tables_[risk].push_back(fmt::format("{} ({})", table.name.display(), fmt::join(names, ", ")));
  }
}

std::vector<Finding> LossyColumns::findings(const UnfitPolicy& policy) const {
  std::vector<Finding> findings;
  for (const auto& [risk, tables] : tables_) {
    const bool stops = policy[risk] == UnfitAction::stop;
    findings.push_back({Finding::Severity::warning,
                        fmt::format("these columns may have {}, which the target cannot hold: {}",
                                    terms_of(risk).values, fmt::join(tables, ", ")),
                        stops ? fmt::format("replication stops at such a value, unless given {}",
                                            unfit_choices(risk, true))
                              : fmt::format("such values are altered by --unfit {}",
                                            to_string(risk, policy[risk]))});
  }
  return findings;
}

TablePlan with_room_for_nulls(Target& target, TablePlan plan, const UnfitPolicy& policy) {
  if (policy == policy.without_null()) return plan;
  const std::vector<ColumnType> types = target.types_to_create(plan);
  TableSchema& schema = plan.definition.schema;
  for (size_t i = 0; i < types.size(); ++i) {
    const ValueGuard guard(schema.columns[i].type, types[i]);
    schema.columns[i].nullable |= std::ranges::count(schema.key, i) == 0 &&
                                  std::ranges::any_of(guard.risks(), [&](Misfit risk) {
                                    return policy[risk] == UnfitAction::null;
                                  });
  }
  return plan;
}

}  // namespace strait
