#pragma once

#include "apply/converge/row_version.h"
#include "mapping/table_rule.h"

namespace strait {

/// How the rows of one version of a node's table are known, whichever node's trail has them.
class TableKeys {
 public:
  struct Delta {
    ColumnIndex index;
    std::string name;  ///< In lower case.
  };

  /// `name` is the table's on this node. Throws when DELTACOLS does not suit it.
  TableKeys(Target& target, const TableName& name, const TableSchema& schema, const RuleSet& rules);

  [[nodiscard]] RowId id_of(const Value* row) const;

  [[nodiscard]] uint64_t table() const { return table_; }
  [[nodiscard]] const std::string& key_names() const { return key_names_; }
  [[nodiscard]] const std::vector<Delta>& deltas() const { return deltas_; }

 private:
  uint64_t table_;
  std::vector<std::pair<ColumnIndex, LogicalType>> key_;  ///< By name.
  std::string key_names_;
  std::vector<Delta> deltas_;
  mutable std::string scratch_;
};

[[nodiscard]] uint64_t table_hash(Target& target, const TableName& name);

/// Throws for a DELTACOLS that names no column of the target, or one that does not suit.
void require_delta_columns(Target& target, const RuleSet& rules);

/// `sum` plus or minus a value of a delta column, in which NULL counts as 0. Empty is 0 too.
[[nodiscard]] std::string add_delta(std::string_view sum, char sign, Value value);

[[nodiscard]] bool is_zero(std::string_view sum);

}  // namespace strait
