#pragma once

#include <set>

#include "verify/options.h"

namespace strait {

/// Answers from the user's pairing options, and notices those that never applied.
class Rules {
 public:
  explicit Rules(const PairingOptions& options) : options_(options) {}

  /// The value of the last rule for the table.
  [[nodiscard]] std::optional<std::string> find(const std::vector<Rule>& rules,
                                                const TableName& table);

  /// The value of the last rule for the column, written as `column` or with its table before it.
  [[nodiscard]] std::optional<std::string> find(const std::vector<Rule>& rules,
                                                const TableName& table, const std::string& column);

  [[nodiscard]] bool excludes(const TableName& table, const std::string& column);

  /// Whether the filter selects the table. A derived one must be asked for.
  [[nodiscard]] bool selects(const ListedTable& table);

  /// Throws for the first option that has matched nothing.
  void require_all_used(bool columns_too) const;

  [[nodiscard]] const PairingOptions& options() const { return options_; }

 private:
  bool matches(const std::string& glob, const TableName& table);
  bool matches(const std::string& glob, const TableName& table, const std::string& column);

  const PairingOptions& options_;
  std::set<const std::string*> used_;
};

}  // namespace strait
