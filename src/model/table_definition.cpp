#include "model/table_definition.h"

#include <algorithm>

#include "base/bytes.h"
#include "model/model_json.h"

namespace strait {

NLOHMANN_JSON_SERIALIZE_ENUM(ReferentialAction, {{ReferentialAction::none, "none"},
                                                 {ReferentialAction::cascade, "cascade"},
                                                 {ReferentialAction::set_null, "set null"}})
NLOHMANN_JSON_SERIALIZE_ENUM(IndexDefinition::Kind,
                             {{IndexDefinition::Kind::plain, "plain"},
                              {IndexDefinition::Kind::unique, "unique"},
                              {IndexDefinition::Kind::primary_key, "primary key"}})
NLOHMANN_JSON_SERIALIZE_ENUM(NativeObject::Kind, {{NativeObject::Kind::type, "type"},
                                                  {NativeObject::Kind::schema, "schema"},
                                                  {NativeObject::Kind::extension, "extension"},
                                                  {NativeObject::Kind::collation, "collation"},
                                                  {NativeObject::Kind::sequence, "sequence"},
                                                  {NativeObject::Kind::function, "function"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IndexDefinition, name, kind, columns, deferrable,
                                   native_is_constraint, native)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NativeColumn, name, declaration)

static void to_json(nlohmann::json& json, const NativeAlteration& part) {
  json = {{"description", part.description}, {"clause", part.clause}, {"undo", part.undo}};
  if (part.late_check) json["late_check"] = *part.late_check;
}

static void from_json(const nlohmann::json& json, NativeAlteration& part) {
  part = {
      .description = json.at("description"), .clause = json.at("clause"), .undo = json.at("undo")};
  if (json.contains("late_check")) part.late_check = json["late_check"].get<std::string>();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NativeObject, kind, name, statement, required, alterations,
                                   labels, owning_column)

void to_json(nlohmann::json& json, const ForeignKey& key) {
  json = {{"name", key.name},
          {"columns", key.columns},
          {"parent", key.parent},
          {"parent_columns", key.parent_columns},
          {"native_options", key.native_options},
          {"on_delete", key.on_delete},
          {"on_update", key.on_update},
          {"collations", key.collations}};
}

void from_json(const nlohmann::json& json, ForeignKey& key) {
  key = {.name = json.value("name", ""),
         .columns = json.at("columns"),
         .parent = json.at("parent"),
         .parent_columns = json.at("parent_columns"),
         .native_options = json.value("native_options", ""),
         .on_delete = json.at("on_delete"),
         .on_update = json.at("on_update"),
         .collations = json.value("collations", std::vector<std::string>())};
  key.loose_equality = !std::ranges::all_of(key.collations, &std::string::empty);
}

void to_json(nlohmann::json& json, const TableDefinition& definition) {
  json = {{"schema", definition.schema},
          {"generated_columns", definition.generated_columns},
          {"indexes", definition.indexes},
          {"foreign_keys", definition.foreign_keys},
          {"log_omits_cascades", definition.log_omits_cascades},
          {"dialect", definition.dialect},
          {"native_prerequisites", definition.native_prerequisites},
          {"native_columns", definition.native_columns},
          {"native_alterations", definition.native_alterations}};
}

void from_json(const nlohmann::json& json, TableDefinition& definition) {
  definition = {.schema = json.at("schema"),
                .generated_columns = json.at("generated_columns"),
                .indexes = json.at("indexes"),
                .foreign_keys = json.at("foreign_keys"),
                .log_omits_cascades = json.at("log_omits_cascades"),
                .dialect = json.at("dialect"),
                .native_prerequisites = json.at("native_prerequisites"),
                .native_columns = json.at("native_columns"),
                .native_alterations = json.at("native_alterations")};
}

const NativeColumn* TableDefinition::native_column(std::string_view name) const {
  const auto found = std::ranges::find(native_columns, name, &NativeColumn::name);
  return found == native_columns.end() ? nullptr : &*found;
}

TableDefinition with_schema(TableDefinition definition, TableSchema schema) {
  const TableSchema earlier = std::exchange(definition.schema, std::move(schema));
  const auto is_gone = [&](const std::string& name) {
    return definition.schema.find_column(name) == nullptr;
  };
  std::erase_if(definition.native_columns, [&](const NativeColumn& column) {
    const Column* was = earlier.find_column(column.name);
    return was != nullptr &&
           (is_gone(column.name) || definition.schema.find_column(column.name)->type != was->type);
  });
  if (std::ranges::none_of(earlier.columns, is_gone, &Column::name)) return definition;

  // Expressions may name any column.
  for (const std::string& name : std::exchange(definition.generated_columns, {}))
    std::erase_if(definition.native_columns,
                  [&](const auto& column) { return column.name == name; });
  definition.native_alterations.clear();
  const auto lacks_a_column = [&](const auto& part) {
    return part.columns.empty() || std::ranges::any_of(part.columns, is_gone);
  };
  std::erase_if(definition.indexes, lacks_a_column);
  std::erase_if(definition.foreign_keys, lacks_a_column);
  return definition;
}

}  // namespace strait
