#include "connectors/postgresql/source/divergence.h"

#include <fmt/core.h>

#include <algorithm>

namespace strait::postgresql {
namespace {

constexpr const char* kUnlisted =
    "it was taken out of Strait's publication or given a filter there, so changes may be missing";

std::optional<std::string> column_divergence(const TableFacts& before, const TableFacts& after,
                                             bool is_followed) {
  const bool rewritten = std::ranges::any_of(before.leaves, [&](const auto& leaf) {
    return after.leaves.at(leaf.first).file != leaf.second.file;
  });
  for (const auto& [name, column] : after.columns) {
    if (column.generated) continue;
    const auto found = before.columns.find(name);
    if (found == before.columns.end()) {
      const bool renamed = std::ranges::any_of(before.columns, [&, &now = column](const auto& old) {
        return old.second.number == now.number;
      });
      if (!renamed && is_followed && (column.filled || rewritten))
        return fmt::format("column {} was added with values", name);
      if (!renamed && column.unrepeatable && (column.filled || rewritten)) {
        return fmt::format("column {} was added with values that the target cannot compute", name);
      }
      continue;
    }
    const TableFacts::Column& old = found->second;
    if (old.number != column.number) {
      return fmt::format("column {} was replaced by another of the same name", name);
    }
    if (rewritten && old.version != column.version) {
      return fmt::format(
          "column {} was altered and the table rewritten, which may have changed its values", name);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_divergence(const TableFacts& before, const TableFacts& after,
                                           bool is_followed) {
  auto how = find_lost_rows(before, after);
  return how ? how : column_divergence(before, after, is_followed);
}

std::optional<std::string> find_lost_rows(const TableFacts& before, const TableFacts& after) {
  if (after.columns.empty()) return "the table was dropped on the source";
  if (after.is_partition) return "it has become a partition of another table";
  if (after.publication != before.publication) {
    return "Strait's publication was altered or dropped, so changes may be missing";
  }
  if (after.listing != before.listing) return kUnlisted;
  for (const auto& [oid, old] : before.leaves) {
    const auto found = after.leaves.find(oid);
    if (found == after.leaves.end()) return kPartitionLeft;
    if (found->second.listing != old.listing && old.listing != 0) return kUnlisted;
  }
  for (const auto& [oid, leaf] : after.leaves) {
    if (!leaf.logged) return "it now has an unlogged or foreign partition";
  }
  for (const auto& [oid, label] : before.enum_labels) {
    const auto found = after.enum_labels.find(oid);
    if (found != after.enum_labels.end() && found->second != label) {
      return "a value of an enum type that it uses was renamed";
    }
  }
  return std::nullopt;
}

}  // namespace strait::postgresql
