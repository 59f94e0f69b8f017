#pragma once

#include <nlohmann/json.hpp>

#include "model/table_definition.h"

/// For stored formats that have a part of the model inside them.
namespace strait {

void to_json(nlohmann::json& json, const TableName& name);
void from_json(const nlohmann::json& json, TableName& name);
void to_json(nlohmann::json& json, const TableSchema& schema);
void from_json(const nlohmann::json& json, TableSchema& schema);
void to_json(nlohmann::json& json, const ForeignKey& key);
void from_json(const nlohmann::json& json, ForeignKey& key);
void to_json(nlohmann::json& json, const TableDefinition& definition);
void from_json(const nlohmann::json& json, TableDefinition& definition);

/// Throws MalformedBytes, which names it as `what`, past the depth that any of these formats has.
[[nodiscard]] nlohmann::json parse_shallow_json(std::string_view text, const char* what);

}  // namespace strait
