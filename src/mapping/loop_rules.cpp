#include "mapping/loop_rules.h"

#include <algorithm>

#include "base/text.h"

namespace strait {

bool LoopRules::has_table(const TableName& name) const {
  return std::ranges::any_of(tables,
                             [&](const TablePattern& table) { return table.matches(name, false); });
}

void OriginJudge::begin() {
  is_named_ = false;
  has_excluded_tag_ = rules_.tags.contains("");
}

void OriginJudge::note(const Mark& mark) {
  if (mark.is_news()) return;
  if (!mark.tag.empty())
    has_excluded_tag_ = rules_.tags.contains(mark.tag) || rules_.tags.contains("+");
  // A Replicat may name its table without the schema, or have none but Strait's own.
  const auto is_filter_table = [&](const std::string& name) {
    return std::ranges::any_of(rules_.tables, [&](const TablePattern& table) {
      return matches_wildcards(table.table.text, name.substr(name.rfind('.') + 1), true);
    });
  };
  is_named_ |= rules_.users.contains(ascii_lower(mark.user)) ||
               (mark.tables.empty() ? !rules_.tables.empty()
                                    : std::ranges::any_of(mark.tables, is_filter_table));
}

}  // namespace strait
