#pragma once

#include <map>
#include <span>

#include "engine/target.h"
#include "mapping/table_rule.h"

namespace strait {

/// One place that a source table's changes go to.
struct Route {
  const TableRule* rule = nullptr;
  TableName target;  ///< Empty for a Replicat's TABLE statement, which only watches.
};

/// Gives a TARGET the name that its table has, or would be created with.
class TargetNames {
 public:
  /// A bare `*` names tables as default_target_name does. Without the source's default schema,
  /// a table is taken to be in it unless the target has it under its other name.
  TargetNames(TargetTraits traits, const std::vector<TableName>& tables,
              std::optional<std::string> source_default_schema);

  [[nodiscard]] TableName resolve(const TablePattern& target, const TableName& source,
                                  bool exact_case) const;

  [[nodiscard]] const SqlSpelling& spelling() const { return traits_.spelling; }

  /// Whether the target has such a table, in any letter case.
  [[nodiscard]] bool has(const TableName& table) const;

 private:
  TargetTraits traits_;
  std::multimap<std::string, TableName> by_folded_name_;
  std::optional<std::string> source_default_schema_;
};

/// A Replicat's routes for a table, in the file's order. `siblings` are the source's other tables,
/// one of which may be spelled exactly as a statement has it.
[[nodiscard]] std::vector<Route> find_routes(const RuleSet& rules, const TableName& source,
                                             std::span<const TableName> siblings,
                                             const TargetNames& names);

/// An Extract's, for one of its trails. Their targets are the names that the trail gives the table.
[[nodiscard]] std::vector<Route> find_captures(const RuleSet& rules, const TableName& source,
                                               std::span<const TableName> siblings, size_t trail);

/// Whether some TABLE and some MAP statement take a table of that name.
[[nodiscard]] bool is_replicated(const RuleSet& captures, const RuleSet& applies,
                                 const TableName& name, std::span<const TableName> siblings);

/// Whether, by the statements alone, other source tables may go to the rule's target table.
[[nodiscard]] bool may_share_target(const TableRule& rule, const RuleSet& rules);

/// One for each statement that matches none of `tables`: a problem, unless it has a wildcard.
[[nodiscard]] std::vector<Finding> unmatched_statements(const RuleSet& rules,
                                                        std::span<const TableName> tables);

}  // namespace strait
