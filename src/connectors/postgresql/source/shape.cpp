#include "connectors/postgresql/source/shape.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/json_limits.h"

namespace strait::postgresql {
namespace {

constexpr int kShapeVersion = 1;
constexpr size_t kDeepestShape = 16;

std::string field_text(const nlohmann::json& field) {
  if (field.is_boolean()) return field ? "t" : "f";
  return field.is_string() ? field.get<std::string>() : field.dump();
}

Result result_of(const nlohmann::json& rows, int fields) {
  PGresult* const filled = PQmakeEmptyPGresult(nullptr, PGRES_TUPLES_OK);
  Result result(filled);
  std::vector<PGresAttDesc> columns(fields);
  bool is_whole = PQsetResultAttrs(filled, fields, columns.data()) != 0;
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column < fields; ++column) {
      const nlohmann::json& field = rows.at(row).at(column);
      std::string text = field_text(field);
      is_whole &= PQsetvalue(filled, row, column, text.data(),
                             field.is_null() ? -1 : static_cast<int>(text.size())) != 0;
    }
  }
  if (!is_whole) throw std::bad_alloc();
  return result;
}

}  // namespace

Shape live_shape(Connection& connection, TableId table) {
  return [&connection, id = std::to_string(table)](const ShapeQuery& query) {
    return connection.query_catalog("read a table's definition", query.sql, {id});
  };
}

std::string shape_expression(std::span<const ShapeQuery> queries) {
  std::string members = fmt::format("'version', {}", kShapeVersion);
  for (const ShapeQuery& query : queries) {
    std::vector<std::string> fields(query.fields);
    for (int i = 0; i < query.fields; ++i) fields[i] = fmt::format("f{}", i);
    members += fmt::format(
        ", '{0}', (SELECT coalesce(jsonb_agg(jsonb_build_array({1})), '[]') FROM ({2}) q ({1}))",
        query.name, fmt::join(fields, ", "), query.sql);
  }
  return fmt::format("jsonb_build_object({})", members);
}

Shape stored_shape(std::string_view json) {
  require_json_within(json, "a table's shape", kDeepestShape);
  auto stored = std::make_shared<nlohmann::json>(nlohmann::json::parse(json, nullptr, false));
  if (!stored->is_object() || (*stored)["version"] != kShapeVersion)
    throw MalformedBytes("a table's shape is in a format that this version does not know");
  return [stored](const ShapeQuery& query) {
    try {
      return result_of(stored->at(query.name), query.fields);
    } catch (const nlohmann::json::exception&) {
      throw MalformedBytes(fmt::format("a table's shape lacks its {}", query.name));
    }
  };
}

}  // namespace strait::postgresql
