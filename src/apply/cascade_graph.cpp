#include "apply/cascade_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/cascade_rules.h"

namespace strait {
namespace {

using Columns = std::vector<ColumnIndex>;

Columns indexes_of(const TableSchema& table, const std::vector<std::string>& names) {
  Columns columns;
  for (const std::string& name : names) {
    const Column* column = table.find_column(name);
    if (column == nullptr) {
      throw Error(fmt::format("cannot carry out a cascade at {}", table.name.display()),
                  fmt::format("its foreign key's column {} was dropped or renamed", name),
                  fmt::format("run the same command with --reload {}", table.name.display()));
    }
    columns.push_back(static_cast<ColumnIndex>(column - table.columns.data()));
  }
  return columns;
}

bool overlap(const Columns& a, const Columns& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

/// Whether a cascade into the table that runs late gives the same rows as on time, or else an
/// error. A row that it should have deleted must be in the way of any other that could inherit its
/// children, and a column that it should have cleared must matter to no other key.
bool takes_late_cascades(const CascadeTable& table) {
  const TableBinding& binding = table.bound->binding();
  const auto is_bytewise = [&](ColumnIndex i) { return binding.target_column(i).exact_equality; };
  const auto refers_to_key = [&](const CascadeLink* link) {
    return std::ranges::is_permutation(link->parent_columns, binding.match);
  };
  const auto stands_alone = [&](const CascadeLink* link) {
    return std::ranges::all_of(link->columns, is_bytewise) &&
           (link->key.on_delete != ReferentialAction::set_null ||
            std::ranges::none_of(table.parents, [&](const CascadeLink* other) {
              return other != link && overlap(other->columns, link->columns);
            }));
  };
  return choose_strategy(binding) == TableStrategy::merge &&
         std::ranges::all_of(table.children, refers_to_key) &&
         std::ranges::all_of(table.parents, stands_alone);
}

}  // namespace

CascadeGraph::CascadeGraph(const TableStates& states, Open open) : open_(std::move(open)) {
  const auto table_for = [&](const TableState& state) {
    CascadeTable& table = tables_[state.schema->id];
    table.id = state.schema->id;
    table.start = state.start;
    latest_start_ = std::max(latest_start_, state.start);
    return &table;
  };
  for (const auto& [id, state] : states) {
    for (const ForeignKey& key : state.cascades) {
      const TableState* parent = find_state(states, key.parent);
      if (parent == nullptr) {
        const std::string name = state.schema->name.display();
        throw Error("cannot follow the cascades into " + name,
                    fmt::format("its parent {} is not replicated", key.parent.display()),
                    "run the same command with --reload " + name);
      }
      CascadeLink& link =
          links_.emplace_back(CascadeLink{key, table_for(*parent), table_for(state)});
      link.parent->children.push_back(&link);
      link.child->parents.push_back(&link);
    }
  }
}

CascadeTable* CascadeGraph::find(TableId id) {
  const auto found = tables_.find(id);
  return found == tables_.end() ? nullptr : &found->second;
}

ChangePlanner::Table& CascadeGraph::bind(CascadeTable& table) {
  if (table.bound != nullptr) return *table.bound;
  ChangePlanner::Table& opened = open_(table.id);
  const TableSchema& schema = *opened.binding().source;
  table.wanted = opened.binding().match;
  for (CascadeLink* link : table.parents) link->columns = indexes_of(schema, link->key.columns);
  for (CascadeLink* link : table.children) {
    link->parent_columns = indexes_of(schema, link->key.parent_columns);
    for (const ColumnIndex column : link->parent_columns) {
      if (std::ranges::count(table.wanted, column) == 0) table.wanted.push_back(column);
    }
  }
  table.bound = &opened;
  return opened;
}

void CascadeGraph::forget_bindings() {
  for (auto& [id, table] : tables_) {
    table.bound = nullptr;
    table.assessed = false;
  }
}

void CascadeGraph::assess(CascadeTable& table) {
  if (table.assessed) return;
  table.reach.clear();
  const auto add_children = [&](const CascadeTable& parent) {
    for (const CascadeLink* link : parent.children) {
      if (link->key.on_delete != ReferentialAction::none &&
          std::ranges::count(table.reach, link->child) == 0) {
        table.reach.push_back(link->child);
      }
    }
  };
  add_children(table);
  table.delete_may_wait = true;
  for (size_t next = 0; next < table.reach.size();) {
    CascadeTable& reached = *table.reach[next++];
    bind(reached);
    table.delete_may_wait &= takes_late_cascades(reached);
    add_children(reached);
  }
  table.assessed = true;
}

}  // namespace strait
