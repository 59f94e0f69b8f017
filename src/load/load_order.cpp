#include "load/load_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace strait {
namespace {

class ParentsFirst {
 public:
  ParentsFirst(Target& target, const std::vector<TableLoad*>& tables) : target_(target) {
    for (TableLoad* table : tables) by_name_.emplace(target.name_key(table->plan.target), table);
    for (TableLoad* table : tables) place(table);
  }

  std::vector<TableLoad*> order;
  bool found_parent = false;

 private:
  void place(TableLoad* table) {
    if (placed_.contains(table)) return;
    if (std::ranges::count(path_, table) > 0) throw cycle_through(table);
    path_.push_back(table);
    for (const TableName& name : table->binding->target.checked_parents) {
      for (auto [parent, end] = by_name_.equal_range(target_.name_key(name)); parent != end;
           ++parent) {
        if (parent->second->plan.target == table->plan.target) continue;
        found_parent = true;
        place(parent->second);
      }
    }
    path_.pop_back();
    placed_.insert(table);
    order.push_back(table);
  }

  Error cycle_through(TableLoad* table) const {
    std::vector<std::string> names;
    for (auto member = std::ranges::find(path_, table); member != path_.end(); ++member) {
      names.push_back((*member)->plan.target.display());
    }
    return {fmt::format("cannot load tables {}", fmt::join(names, ", ")),
            "their foreign keys on the target form a cycle, and are checked on Strait's writes",
            "grant the privilege that `strait check` names, or drop one of these keys until the "
            "load is done; then run the same command again"};
  }

  Target& target_;
  std::multimap<std::string, TableLoad*> by_name_;
  std::set<TableLoad*> placed_;
  std::vector<TableLoad*> path_;
};

}  // namespace

bool order_for_copying(Target& target, std::vector<TableLoad*>& tables) {
  std::ranges::stable_sort(tables, std::greater(), [](const TableLoad* table) {
    return table->plan.definition.estimated_rows;
  });
  ParentsFirst sorted(target, tables);
  tables = std::move(sorted.order);
  return sorted.found_parent;
}

}  // namespace strait
