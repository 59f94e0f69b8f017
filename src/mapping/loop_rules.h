#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "mapping/names.h"
#include "model/mark.h"

namespace strait {

/// How one file tells the work of a Replicat from that of applications, and how its own is marked.
struct LoopRules {
  std::set<std::string> tags;  ///< EXCLUDETAG: hex digits, `+` for any and empty for none.
  std::set<std::string> users;
  std::vector<TablePattern> tables;  ///< FILTERTABLE, and an Extract's TRACETABLE.

  // A Replicat's own.
  std::string own_tag = kDefaultTag;
  std::string trace_table;

  [[nodiscard]] bool is_given() const { return !tags.empty() || !users.empty() || !tables.empty(); }
  [[nodiscard]] bool has_table(const TableName& name) const;
};

/// Tells whether the current transaction is a Replicat's, by the marks that it has shown so far.
class OriginJudge {
 public:
  explicit OriginJudge(const LoopRules& rules) : rules_(rules) {}

  void begin();
  void note(const Mark& mark);
  [[nodiscard]] bool is_replicated() const { return is_named_ || has_excluded_tag_; }

 private:
  const LoopRules& rules_;
  bool is_named_ = false;
  bool has_excluded_tag_ = false;
};

}  // namespace strait
