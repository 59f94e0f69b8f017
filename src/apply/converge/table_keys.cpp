#include "apply/converge/table_keys.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

#include "apply/conflict_log.h"
#include "base/text.h"
#include "mapping/expression/decimal.h"

namespace strait {
namespace {

Error unsuited_delta(const Name& column, std::string cause) {
  return {"cannot use DELTACOLS at " + column.place.text, std::move(cause),
          "name whole-number or decimal columns outside the key of a table that has one"};
}

}  // namespace

uint64_t table_hash(Target& target, const TableName& name) {
  const std::string key = target.name_key(name);
  return XXH3_64bits(key.data(), key.size()) >> 1;
}

TableKeys::TableKeys(Target& target, const TableName& name, const TableSchema& schema,
                     const RuleSet& rules)
    : table_(table_hash(target, name)) {
  std::map<std::string, ColumnIndex> by_name;
  for (const ColumnIndex i : schema.key) by_name[ascii_lower(schema.columns[i].name)] = i;
  for (const auto& [column, i] : by_name) {
    key_.emplace_back(i, schema.columns[i].type.logical);
    key_names_ += (key_names_.empty() ? "" : ", ") + column;
  }
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    const Column& column = schema.columns[i];
    const Name* named = nullptr;
    for (const DeltaColumns& entry : rules.deltas) {
      if (!entry.table.matches(name, rules.exact_names)) continue;
      for (const Name& listed : entry.columns)
        named = equal_ignoring_case(listed.text, column.name) ? &listed : named;
    }
    if (named == nullptr) continue;
    const LogicalType type = column.type.logical;
    if ((type != LogicalType::integer && type != LogicalType::decimal) || schema.key.empty() ||
        std::ranges::count(schema.key, i) > 0)
      throw unsuited_delta(
          *named, fmt::format("{} of {} cannot be added up exactly", column.name, name.display()));
    deltas_.push_back({static_cast<ColumnIndex>(i), ascii_lower(column.name)});
  }
}

RowId TableKeys::id_of(const Value* row) const {
  scratch_.clear();
  for (const auto& [index, type] : key_) append_value(scratch_, comparable(row[index], type));
  const XXH128_hash_t hash = XXH3_128bits_withSeed(scratch_.data(), scratch_.size(), table_);
  return {hash.high64, hash.low64};
}

void require_delta_columns(Target& target, const RuleSet& rules) {
  if (rules.deltas.empty()) return;
  const std::vector<TableName> tables = target.list_tables();
  for (const DeltaColumns& entry : rules.deltas) {
    std::set<std::string> columns;
    for (const TableName& name : tables) {
      const auto table =
          entry.table.matches(name, rules.exact_names) ? target.describe(name) : std::nullopt;
      if (!table) continue;
      TableSchema schema{.name = name};
      for (const TargetColumn& column : table->columns) {
        if (!table->unique_keys.empty() &&
            std::ranges::count(table->unique_keys.front(), column.name) > 0)
          schema.key.push_back(static_cast<ColumnIndex>(schema.columns.size()));
        schema.columns.push_back({0, column.name, column.type});
      }
      const TableKeys keys(target, name, schema, rules);
      for (const TableKeys::Delta& delta : keys.deltas()) columns.insert(delta.name);
    }
    for (const Name& column : entry.columns) {
      if (columns.contains(ascii_lower(column.text))) continue;
      throw unsuited_delta(column, fmt::format("the database has no column {} in a table {}",
                                               column.text, entry.table.display()));
    }
  }
}

std::string add_delta(std::string_view sum, char sign, Value value) {
  const auto number = [](std::string_view text) { return text.empty() ? "0" : text; };
  std::optional<std::string> result = calculate(sign, number(sum), number(value.bytes()));
  if (result && !value.is_absent()) return std::move(*result);
  throw Error(
      "cannot add up a delta column",
      result ? "the trail lacks one of its values" : "one of its values is not a finite number",
      "make the nodes equal in that table, and reload it");
}

bool is_zero(std::string_view sum) { return sum.find_first_not_of("-0.") == sum.npos; }

}  // namespace strait
