#include "mapping/table_rule.h"

#include <algorithm>
#include "mapping/expression/compiler.h"

namespace strait {

RecordKind Toggles::applied_as(RecordKind kind) const {
  const Toggles& on = *this;
  if (on[Toggle::insert_all_records]) return RecordKind::insert;
  if (kind == RecordKind::insert) return on[Toggle::update_inserts] ? RecordKind::update : kind;
  if (on[kind == RecordKind::update ? Toggle::insert_updates : Toggle::insert_deletes])
    return RecordKind::insert;
  return on[Toggle::update_deletes] ? RecordKind::update : kind;
}

bool Toggles::makes_history() const {
  return std::ranges::any_of(
      std::array{RecordKind::update, RecordKind::remove},
      [&](RecordKind kind) { return takes(kind) && applied_as(kind) == RecordKind::insert; });
}

bool TableRule::tolerates_errors() const {
  return toggles[Toggle::handle_collisions] || toggles[Toggle::insert_missing_updates] ||
         toggles[Toggle::override_duplicates] || !errors.always_abends();
}

bool TableRule::assigns(std::string_view column) const {
  return std::ranges::any_of(column_map, [&](const Assignment& entry) {
    return find_name(std::array{column}, entry.name.text, entry.name.quoted).has_value();
  });
}

bool TableRule::keeps_operations() const {
  return std::ranges::all_of(
      std::array{RecordKind::insert, RecordKind::update, RecordKind::remove},
      [&](RecordKind kind) { return toggles.takes(kind) && toggles.applied_as(kind) == kind; });
}

const TableRule* RuleSet::find(const std::string& key) const {
  const auto found = std::ranges::find(rules, key, &TableRule::key);
  return found == rules.end() ? nullptr : &*found;
}

RuleSet rules_for_plain_copy(bool with_target) {
  TableRule rule{.key = kPlainCopyKey, .source = {.schema = {"*"}, .table = {"*"}}};
  if (with_target) rule.target = {.table = {"*"}};
  for (const Toggle toggle : {Toggle::truncates, Toggle::mirror_columns, Toggle::follow_filter})
    rule.toggles.set(toggle, true);
  return {.rules = {rule}};
}

}  // namespace strait
