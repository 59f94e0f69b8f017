#include "mapping/discard.h"

#define XXH_INLINE_ALL
#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/crypto.h"
#include "base/json_limits.h"
#include "base/text.h"

namespace strait {
namespace {

using Json = nlohmann::ordered_json;
using ReadJson = nlohmann::json;  // The ordered one finds a member by searching all of them.

constexpr int kVersion = 1;
constexpr size_t kMaxNesting = 10;
constexpr auto kKinds =
    std::to_array<std::string_view>({"change", "transaction", "capture", "note", "overtaken"});

std::string from_hex(const ReadJson& hex) { return absl::HexStringToBytes(hex.get<std::string>()); }

Json row_to_json(const TableSchema& table, std::string_view image) {
  if (image.empty()) return nullptr;
  std::vector<Value> row(table.columns.size());
  decode_row(image, row);
  Json json = Json::object();
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i].is_absent()) continue;
    Json& value = json[table.columns[i].name];
    if (row[i].is_null()) continue;
    const std::string bytes(row[i].bytes());
    const bool is_text = table.columns[i].type.logical != LogicalType::binary && is_utf8(bytes);
    value = is_text ? Json(bytes) : Json{{"hex", crypto::to_hex(bytes)}};
  }
  return json;
}

std::string row_from_json(const TableSchema& table, const ReadJson& json) {
  std::string image;
  if (json.is_null()) return image;
  for (const Column& column : table.columns) {
    const auto value = json.find(column.name);
    if (value == json.end() || value->is_null()) {
      append_value(image, value == json.end() ? Value::absent() : Value::null());
    } else {
      append_value(image, Value(value->is_object() ? from_hex(value->at("hex"))
                                                   : value->get<std::string>()));
    }
  }
  return image;
}

template <typename Choices, typename Name>
auto choice_named(const ReadJson& json, const Choices& choices, Name name) {
  const auto found = std::ranges::find(choices, json.get<std::string>(), name);
  if (found == choices.end()) throw MalformedBytes("it is of an unknown kind");
  return found;
}

}  // namespace

std::string to_line(const Discard& discard) {
  Json json{{"version", kVersion}, {"kind", kKinds.at(static_cast<size_t>(discard.kind))}};
  if (discard.kind != Discard::Kind::overtaken) {
    const TableSchema& table = *discard.schema;
    json.update({{"table", table.name.display()},
                 {"operation", to_string(discard.operation)},
                 {"error", discard.error},
                 {"sqlstate", discard.sqlstate},
                 {"before", row_to_json(table, discard.before)},
                 {"after", row_to_json(table, discard.after)},
                 {"target_schema", discard.target.schema},
                 {"target_table", discard.target.name},
                 {"csn", discard.csn},
                 {"transaction", discard.transaction_id},
                 {"commit_time", discard.commit_time},
                 {"rule", discard.rule},
                 {"tokens", crypto::to_hex(discard.tokens)},
                 {"schema", Json::parse(serialize_schema(table))}});
  }
  json.update({{"group", discard.group}, {"trail", discard.trail}, {"position", discard.position}});
  Json& keys = json["keys"] = Json::array();
  for (const uint64_t key : discard.keys) keys.push_back(fmt::format("{:016x}", key));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Discard parse_discard(std::string_view line) try {
  const ReadJson json = parse_stored_json(line, "it", kMaxNesting);
  if (json.at("version").get<int>() > kVersion) throw MalformedBytes("a later release wrote it");
  Discard discard{static_cast<Discard::Kind>(
                      choice_named(json.at("kind"), kKinds, std::identity()) - kKinds.begin()),
                  json.at("trail"), json.at("position")};
  json.at("group").get_to(discard.group);
  for (const ReadJson& key : json.at("keys"))
    discard.keys.push_back(ByteReader(from_hex(key)).big_endian<uint64_t>());
  if (discard.kind == Discard::Kind::overtaken) return discard;
  constexpr std::array kOperations{RecordKind::insert, RecordKind::update, RecordKind::remove,
                                   RecordKind::truncate};
  discard.operation = *choice_named(json.at("operation"), kOperations,
                                    [](RecordKind kind) { return to_string(kind); });
  discard.schema = std::make_shared<TableSchema>(parse_schema(json.at("schema").dump()));
  discard.before = row_from_json(*discard.schema, json.at("before"));
  discard.after = row_from_json(*discard.schema, json.at("after"));
  discard.tokens = from_hex(json.at("tokens"));
  discard.target = {json.at("target_schema"), json.at("target_table")};
  json.at("csn").get_to(discard.csn);
  json.at("transaction").get_to(discard.transaction_id);
  json.at("commit_time").get_to(discard.commit_time);
  json.at("rule").get_to(discard.rule);
  json.at("error").get_to(discard.error);
  json.at("sqlstate").get_to(discard.sqlstate);
  return discard;
} catch (const Json::exception&) {
  throw MalformedBytes(
      "it is not a discard as Strait writes them");  // The library's words quote values.
}

uint64_t table_key(const TableSchema& table, const TableName& target) {
  const std::string name = target.display();
  return XXH3_64bits_withSeed(name.data(), name.size(), table.id);
}

std::vector<uint64_t> row_keys(const TableSchema& table, const TableName& target,
                               const Record& record) {
  std::vector<uint64_t> keys;
  std::vector<Value> row(table.columns.size());
  for (const std::string_view image : {record.before, record.after}) {
    if (image.empty() || table.key.empty()) continue;
    decode_row(image, row);
    uint64_t hash = table_key(table, target);
    for (const ColumnIndex i : table.key)
      hash = XXH3_64bits_withSeed(row[i].bytes().data(), row[i].bytes().size(), hash);
    if (keys.empty() || keys.front() != hash) keys.push_back(hash);
  }
  return keys;
}

uint64_t column_key(uint64_t row_key, const Column& column) {
  return XXH3_64bits_withSeed(column.name.data(), column.name.size(), row_key);
}

}  // namespace strait
