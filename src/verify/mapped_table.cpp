#include "verify/mapped_table.h"

#include <algorithm>

#include "base/bytes.h"
#include "verify/mapped_route.h"

namespace strait {
namespace {

TargetTable as_target(const InspectedTable& table, const InspectorTraits& traits) {
  TargetTable target{.name = table.name,
                     .case_blind_names = traits.case_blind_names,
                     .unique_keys = table.keys,
                     .loosely_typed = traits.loosely_typed};
  for (const InspectedColumn& column : table.columns) {
    target.columns.push_back({.name = column.name,
                              .type = column.type,
                              .nullable = column.nullable,
                              .generated = column.generated});
  }
  return target;
}

/// A type that stands for the values of two routes. Unlike kinds have only the target's in common.
ColumnType common_type(const ColumnType& one, const ColumnType& other, const ColumnType& target) {
  const ColumnType& kind = one.logical == other.logical ? one : target;
  ColumnType common{kind.logical, "mixed"};
  if (one.logical != other.logical && kind.logical == LogicalType::integer)
    common.logical = LogicalType::decimal;
  common.limits.json_spelling = one.limits.json_spelling && other.limits.json_spelling;
  return common;
}

}  // namespace

MappedTable::MappedTable(const std::vector<Source>& sources, const InspectedTable& target,
                         const InspectorTraits& target_traits)
    : described_{.name = sources.front().table.name} {
  const TargetTable destination = as_target(target, target_traits);
  for (const auto& [route, table] : sources) {
    const MappedRoute& mapped =
        *routes_.emplace_back(std::make_unique<MappedRoute>(route, table, destination));
    add_columns(mapped, target);
    described_.estimated_rows += table.estimated_rows;
    append_sized(definition_, route.effect());
    append_sized(definition_, serialize_schema(*mapped.input()));
    append_sized(definition_, route.state == nullptr ? "" : route.state->start);
  }
  find_left_out(target);
  const std::vector<std::string> key = routes_.front()->key();
  const auto has_that_key = [&](const auto& route) {
    return std::ranges::is_permutation(route->key(), key);
  };
  if (!key.empty() && std::ranges::all_of(routes_, has_that_key)) described_.keys.push_back(key);
}

MappedTable::~MappedTable() = default;

void MappedTable::add_columns(const MappedRoute& route, const InspectedTable& target) {
  std::vector<InspectedColumn>& columns = described_.columns;
  for (const MappedRoute::Output& output : route.outputs()) {
    if (!output.origin.unreproducible.empty()) continue;
    const InspectedColumn& given = output.column;
    const auto known = std::ranges::find(columns, given.name, &InspectedColumn::name);
    if (known == columns.end()) {
      columns.push_back(given);
      continue;
    }
    if (known->index_order != given.index_order) known->index_order.clear();
    if (known->type == given.type) continue;
    const auto into = std::ranges::find(target.columns, given.name, &InspectedColumn::name);
    known->type = common_type(known->type, given.type,
                              into == target.columns.end() ? ColumnType() : into->type);
    known->index_order.clear();
  }
}

void MappedTable::find_left_out(const InspectedTable& target) {
  for (const auto& route : routes_) {
    for (const MappedRoute::Output& output : route->outputs()) {
      if (const std::string& why = output.origin.unreproducible; !why.empty())
        left_out_.emplace(output.column.name, "depends on " + why);
    }
  }
  for (const InspectedColumn& column : target.columns) {
    const auto gives_it = [&](const auto& route) { return route->find(column.name) != nullptr; };
    if (std::ranges::all_of(routes_, gives_it)) continue;
    left_out_.emplace(column.name, std::ranges::any_of(routes_, gives_it)
                                       ? "is not mapped by every statement"
                                       : "is not mapped");
  }
}

const std::string* MappedTable::why_left_out(const std::string& column) const {
  const auto found = left_out_.find(column);
  return found == left_out_.end() ? nullptr : &found->second;
}

bool MappedTable::changes_nothing() const {
  return routes_.size() == 1 && routes_.front()->changes_nothing();
}

bool MappedTable::can_look_up(const Selection& rows) const {
  return std::ranges::all_of(routes_, [&](const auto& route) {
    return std::ranges::any_of(std::span(rows.columns).first(rows.key_size),
                               [&](const Selection::Column& column) {
                                 const MappedRoute::Output* output = route->find(column.name);
                                 return output != nullptr && output->copy_of;
                               });
  });
}

std::vector<std::string> MappedTable::split(Inspector& source, const Selection& rows,
                                            size_t ranges) const {
  return routes_.front()->split(source, rows, ranges);
}

void MappedTable::scan(Inspector& source, const Selection& rows, const KeyRange& range,
                       bool with_versions, const Inspector::RowSink& sink,
                       const std::function<void()>& filtered_out) const {
  for (const auto& route : routes_)
    route->scan(source, rows, range, with_versions, sink, filtered_out);
}

void MappedTable::look_up(Inspector& source, const Selection& rows, std::span<const Value> keys,
                          const Inspector::RowSink& sink) const {
  for (const auto& route : routes_) route->look_up(source, rows, keys, sink);
}

// Of several sources, a truncate would not tell which rows it takes.
const TableSchema* MappedTable::logged_schema() const {
  return routes_.size() == 1 ? routes_.front()->logged_schema() : nullptr;
}

ImageMapper MappedTable::image_mapper(const Selection& rows, bool for_old_rows) const {
  return routes_.front()->image_mapper(rows, for_old_rows);
}

}  // namespace strait
