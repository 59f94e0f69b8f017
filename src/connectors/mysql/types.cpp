#include "connectors/mysql/types.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <map>
#include <set>

#include "connectors/mysql/sql_lexer.h"

namespace strait::mysql {
namespace {

using enum LogicalType;

const std::map<std::string, int> kIntegerBits{
    {"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}};

const std::map<std::string, uint64_t> kLongBytes{
    {"tinytext", 255},        {"tinyblob", 255},          {"text", 65'535},
    {"blob", 65'535},         {"mediumtext", 16'777'215}, {"mediumblob", 16'777'215},
    {"longtext", UINT32_MAX}, {"longblob", UINT32_MAX}};

char32_t highest_character(const std::string& charset) {
  static const std::set<std::string> whole{"utf8mb4", "utf16", "utf16le", "utf32", "gb18030"};
  if (charset == "ascii") return 0x7f;
  return whole.contains(charset) ? 0x10ffff : 0xffff;
}

ColumnType whole_number(int bits, bool is_unsigned) {
  if (!is_unsigned) return {.logical = integer, .precision = bits};
  return {.logical = integer,
          .precision = bits + 1,
          .limits = {.least = "0", .greatest = std::to_string(UINT64_MAX >> (64 - bits))}};
}

std::optional<ColumnType> number(const DeclaredType& type) {
  const std::string& name = type.name;
  if (const auto bits = kIntegerBits.find(name); bits != kIntegerBits.end()) {
    return whole_number(bits->second, type.is_unsigned);
  }
  if (name == "bit" && type.size - 1 < 64) return whole_number(static_cast<int>(type.size), true);
  if (name == "year") return {{integer, {}, 16, {}, {.least = "0", .greatest = "2155"}}};
  if (name == "float" || name == "double") return {{name == "float" ? float32 : float64}};
  if (name != "decimal") return {};
  ColumnType described{decimal, {}, type.size, type.scale};
  if (type.is_unsigned && type.scale <= type.size) {
    described.limits.least = "0";
    described.limits.greatest =
        (type.size > type.scale ? std::string(type.size - type.scale, '9') : "0") +
        (type.scale > 0 ? '.' + std::string(type.scale, '9') : "");
  }
  return described;
}

std::optional<ColumnType> temporal(const DeclaredType& type) {
  const std::string nines = type.scale - 1 < 6 ? '.' + std::string(type.scale, '9') : "";
  const auto clock = [&](LogicalType logical, const char* least, const std::string& greatest) {
    return ColumnType{logical, {}, {}, type.scale, {.least = least, .greatest = greatest}};
  };
  if (type.name == "date") return {{date, {}, {}, {}, {"0001-01-01", "9999-12-31"}}};
  if (type.name == "time") return clock(duration, "-838:59:59", "838:59:59");
  if (type.name == "datetime") {
    return clock(timestamp, "0001-01-01 00:00:00", "9999-12-31 23:59:59" + nines);
  }
  if (type.name == "timestamp") {
    return clock(instant, "1970-01-01 00:00:01", "2038-01-19 03:14:07" + nines);
  }
  return {};
}

ColumnType string(const DeclaredType& type, Flavor flavor) {
  const std::string& name = type.name;
  ColumnType described;
  if (name == "json") {
    return {.logical = json, .limits = {.json_spelling = flavor == Flavor::mariadb}};
  }
  if (name == "uuid") return {uuid};
  if (name == "inet4" || name == "inet6") {
    return {text, {}, 45, {}, {.highest_character = 0x7f, .nul = false}};
  }
  if (const auto bytes = kLongBytes.find(name); bytes != kLongBytes.end()) {
    described.logical = type.is_text() ? text : binary;
    // In other character sets the limit is not one of UTF-8, so the server enforces it.
    if (!type.is_text() || type.is_utf8()) described.limits.max_bytes = bytes->second;
  } else if (name == "char" || name == "varchar") {
    described = {name == "char" ? padded_text : text, {}, type.size};
  } else if (name == "binary" || name == "varbinary") {
    described = {.logical = binary, .limits = {.max_bytes = type.size}};
  } else if (type.has_labels()) {
    described = {.logical = text,
                 .limits = {.nul = type.spelling.find("\\0") != std::string::npos}};
  } else if (type.is_geometry() || name == "vector") {
    described.logical = binary;
  }
  if (type.is_text()) described.limits.highest_character = highest_character(type.charset);
  return described;
}

}  // namespace

bool DeclaredType::is_geometry() const {
  return name.starts_with("geom") || name.ends_with("point") || name.ends_with("linestring") ||
         name.ends_with("polygon");
}

std::string DeclaredType::storage() const {
  if (name == "uuid" || name == "inet6") return "binary(16)";
  if (name == "inet4") return "binary(4)";
  if (is_geometry()) return "geometry";
  if (name == "json" && is_text()) return "longtext CHARACTER SET " + charset;
  // MariaDB's older temporal formats do not tell their scale.
  if (has_labels() || described.logical == float32 || described.logical == float64 ||
      name == "vector" || name == "datetime" || name.starts_with("time")) {
    return name;
  }
  return described.native;
}

DeclaredType parse_type(std::string_view column_type, std::string charset, Flavor flavor) {
  SqlLexer words(column_type);
  DeclaredType type{.name = words.take().text, .charset = std::move(charset)};
  if (type.charset == "utf8") type.charset = "utf8mb3";
  if (type.name == "geomcollection") type.name = "geometrycollection";
  std::string arguments;
  if (const size_t open = words.peek().offset; words.accept("(")) {
    if (!absl::SimpleAtoi(words.take().text, &type.size) || type.has_labels()) type.size = 0;
    if (words.accept(",") && !type.has_labels()) {
      if (!absl::SimpleAtoi(words.take().text, &type.scale)) type.scale = 0;
    }
    while (!words.at_end() && !words.peek().is(")")) words.take();
    arguments = column_type.substr(open, words.take().offset + 1 - open);
  }
  type.is_unsigned = words.accept("unsigned");
  if (kIntegerBits.contains(type.name) || type.name == "year") {
    arguments.clear();
    type.size = 0;
  }
  if (type.name == "datetime" || type.name.starts_with("time")) std::swap(type.size, type.scale);
  type.spelling = type.name + arguments + (type.is_unsigned ? " unsigned" : "");

  std::optional<ColumnType> ordered = number(type);
  if (!ordered) ordered = temporal(type);
  type.described = ordered ? *ordered : string(type, flavor);
  type.described.native = type.spelling;
  if (type.is_text() && type.name != "json") {
    type.described.native += " CHARACTER SET " + type.charset;
  }
  type.described.limits.infinity = type.described.limits.nan = false;
  type.described.limits.negative_zero = flavor == Flavor::mysql;
  return type;
}

}  // namespace strait::mysql
