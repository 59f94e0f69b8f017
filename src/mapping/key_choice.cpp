#include "mapping/key_choice.h"

#include <algorithm>

namespace strait {
namespace {

using Key = std::vector<ColumnIndex>;
using Outputs = std::span<const ColumnMap::Output>;

/// Empty unless each column is mapped, can be worked out again, and is never NULL.
Key mapped_key(const std::vector<std::string>& names, const TableSchema& output, Outputs outputs,
               const TargetTable& target) {
  Key key;
  for (const std::string& name : names) {
    const auto index = find_name(names_of(output.columns), name, !target.case_blind_names);
    const auto column = std::ranges::find(target.columns, name, &TargetColumn::name);
    if (!index || column == target.columns.end() ||
        !outputs[*index].dependencies.unreproducible.empty())
      return {};
    if (column->nullable && output.columns[*index].nullable) return {};
    key.push_back(static_cast<ColumnIndex>(*index));
  }
  return key;
}

/// Each column of the source's key, under any name or type, and the constants that may tell one
/// source's rows from another's.
Key source_key(const TableSchema& input, const TableSchema& output, Outputs outputs,
               bool with_constants) {
  Key key;
  for (const ColumnIndex wanted : input.key) {
    std::optional<size_t> found;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Dependencies& reads = outputs[i].dependencies;
      if (reads.columns != std::set{wanted} || !reads.unreproducible.empty()) continue;
      // Another expression may give many keys one value.
      const bool stands_for_it = outputs[i].copy_of || outputs[i].is_cast ||
                                 output.columns[i].name == input.columns[wanted].name;
      if (stands_for_it && (!found || outputs[i].copy_of)) found = i;
    }
    if (!found) return {};
    key.push_back(static_cast<ColumnIndex>(*found));
  }
  for (size_t i = 0; i < outputs.size() && with_constants && !key.empty(); ++i) {
    const Dependencies& reads = outputs[i].dependencies;
    if (reads.columns.empty() && reads.unreproducible.empty())
      key.push_back(static_cast<ColumnIndex>(i));
  }
  return key;
}

}  // namespace

KeyChoice choose_key(const TableSchema& input, const TableSchema& output, Outputs outputs,
                     const TargetTable* target) {
  if (target == nullptr) return {source_key(input, output, outputs, false)};
  Key wider;
  for (const std::vector<std::string>& names : target->unique_keys) {
    Key key = mapped_key(names, output, outputs, *target);
    const auto follows_from_key = [&](ColumnIndex i) {
      return within_key(input, outputs[i].dependencies);
    };
    if (!key.empty() && std::ranges::all_of(key, follows_from_key)) return {key};
    if (wider.empty()) wider = std::move(key);
  }
  Key own = source_key(input, output, outputs, true);
  if (!wider.empty() && (own.empty() || input.whole_old_rows)) return {wider};
  return {own, !wider.empty()};
}

}  // namespace strait
