#include "model/schema.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/json_limits.h"
#include "base/text.h"
#include "model/model_json.h"

namespace strait {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 16> kTypeNames{
    "boolean", "integer", "decimal",   "float32", "float64", "text", "padded_text", "binary",
    "date",    "time",    "timestamp", "instant", "uuid",    "json", "duration",    "other"};
static_assert(kTypeNames.size() == static_cast<size_t>(LogicalType::other) + 1);

constexpr size_t kMaxNesting = 8;
constexpr size_t kMostColumns = 16'384;

LogicalType parse_type(const std::string& name) {
  const auto* found = std::ranges::find(kTypeNames, name);
  if (found == kTypeNames.end()) throw MalformedBytes("a schema has the unknown type " + name);
  return static_cast<LogicalType>(found - kTypeNames.begin());
}

constexpr auto kSpecialValues = std::to_array<std::pair<const char*, bool ValueLimits::*>>({
    {"nul", &ValueLimits::nul},
    {"empty", &ValueLimits::empty},
    {"zero_dates", &ValueLimits::zero_dates},
    {"infinity", &ValueLimits::infinity},
    {"nan", &ValueLimits::nan},
    {"negative_zero", &ValueLimits::negative_zero},
    {"json_spelling", &ValueLimits::json_spelling},
});

/// Only what differs from the defaults.
Json limits_to_json(const ValueLimits& limits) {
  Json json = Json::object();
  if (!limits.least.empty()) json["least"] = limits.least;
  if (!limits.greatest.empty()) json["greatest"] = limits.greatest;
  if (limits.max_bytes) json["max_bytes"] = *limits.max_bytes;
  if (limits.highest_character != ValueLimits().highest_character) {
    json["highest_character"] = uint32_t{limits.highest_character};
  }
  for (const auto& [name, holds] : kSpecialValues) {
    if (!(limits.*holds)) json[name] = false;
  }
  return json;
}

ValueLimits limits_from_json(const Json& json) {
  ValueLimits limits{json.value("least", ""), json.value("greatest", "")};
  if (json.contains("max_bytes")) limits.max_bytes = json["max_bytes"].get<uint64_t>();
  limits.highest_character = json.value("highest_character", uint32_t{limits.highest_character});
  for (const auto& [name, holds] : kSpecialValues) limits.*holds = json.value(name, true);
  return limits;
}

Json column_to_json(const Column& column) {
  Json json{{"id", column.id},
            {"name", column.name},
            {"type", to_string(column.type.logical)},
            {"native", column.type.native},
            {"nullable", column.nullable}};
  if (column.type.precision) json["precision"] = *column.type.precision;
  if (column.type.scale) json["scale"] = *column.type.scale;
  if (column.type.limits != ValueLimits()) json["limits"] = limits_to_json(column.type.limits);
  return json;
}

Column column_from_json(const Json& json) {
  // With bare braces around a member, g++ 12 destroys it twice when a later one throws.
  Column column{json.at("id"), json.at("name"),
                ColumnType{parse_type(json.at("type")), json.at("native")}, json.at("nullable")};
  if (json.contains("precision")) column.type.precision = json["precision"].get<int>();
  if (json.contains("scale")) column.type.scale = json["scale"].get<int>();
  if (json.contains("limits")) column.type.limits = limits_from_json(json["limits"]);
  return column;
}

}  // namespace

std::string_view to_string(LogicalType type) { return kTypeNames.at(static_cast<size_t>(type)); }

std::string TableName::display() const { return schema.empty() ? name : schema + '.' + name; }

const Column* TableSchema::find_column(std::string_view column_name) const {
  const auto found = std::ranges::find(columns, column_name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

Json parse_shallow_json(std::string_view text, const char* what) {
  return parse_stored_json(text, what, kMaxNesting);
}

void to_json(Json& json, const TableName& name) {
  json = {{"schema", name.schema}, {"name", name.name}};
}

void from_json(const Json& json, TableName& name) { name = {json.at("schema"), json.at("name")}; }

void to_json(Json& json, const TableSchema& schema) {
  Json columns = Json::array();
  for (const Column& column : schema.columns) columns.push_back(column_to_json(column));
  json = {{"id", schema.id},           {"schema", schema.name.schema},
          {"table", schema.name.name}, {"columns", columns},
          {"key", schema.key},         {"whole_old_rows", schema.whole_old_rows}};
}

void from_json(const Json& json, TableSchema& schema) {
  schema = {json.at("id"), {json.at("schema"), json.at("table")}, {}, {}};
  if (json.at("columns").size() > kMostColumns)
    throw MalformedBytes("a schema has more than 16,384 columns");
  for (const Json& column : json.at("columns")) schema.columns.push_back(column_from_json(column));
  json.at("key").get_to(schema.key);
  json.at("whole_old_rows").get_to(schema.whole_old_rows);
  if (std::ranges::any_of(schema.key,
                          [&](size_t index) { return index >= schema.columns.size(); })) {
    throw MalformedBytes("a schema's key names a column that it lacks");
  }
}

std::string serialize_schema(const TableSchema& schema) { return Json(schema).dump(); }

TableSchema parse_schema(std::string_view json) try {
  return parse_shallow_json(json, "a schema");
} catch (const Json::exception& error) {
  throw MalformedBytes(std::string("a schema is not valid: ") + error.what());
}

TableName TableName::lower_case() const { return {ascii_lower(schema), ascii_lower(name)}; }

}  // namespace strait
