#include "apply/displaced_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.h"

namespace strait {
namespace {

TableStates::const_iterator find_displaced(const TableStates& left, TableId table) {
  return std::ranges::find_if(left, [&](const auto& entry) {
    const TableState& state = entry.second;
    return state.target.name.empty() && state.chosen_as && state.schema->id == table;
  });
}

}  // namespace

void displace(StateBook& book, const PipelineRules& rules, TableId key) {
  const auto found = book.states().find(key);
  if (found == book.states().end() || !found->second.chosen_as || rules.copies_as_is(found->second))
    return book.erase(key);
  const TableState state = found->second;
  book.erase(key);
  book.put(free_key(book.left()),
           {.schema = state.schema, .chosen_as = state.chosen_as, .has_left = true});
  log::warn(
      fmt::format("{} is no longer replicated, as another table is now {}; to replicate it, name "
                  "it in a MAP statement",
                  state.schema->name.display(), state.chosen_as->display()));
}

bool is_displaced(const TableStates& left, TableId table) {
  return find_displaced(left, table) != left.end();
}

void track_displaced(StateBook& book, const SchemaChange& change) {
  const auto found = find_displaced(book.left(), change.table().id);
  if (found == book.left().end() || !change.before) return;
  auto [key, state] = *found;
  if (!change.after) return book.erase(key);
  state.schema = std::make_shared<TableSchema>(change.after->schema);
  book.put(key, std::move(state));
}

}  // namespace strait
