#include "connectors/mysql/server_charsets.h"

#include <fmt/core.h>

#include "connectors/mysql/binlog/wire.h"
#include "connectors/mysql/sql.h"

namespace strait::mysql {
namespace {

constexpr const char* kAction = "read the server's character sets";

/// MariaDB lists its newer collations by number only here.
constexpr int kMariadbWithSharedCollations = 101000;

}  // namespace

Connection& ServerCharsets::connection() {
  return connection_ ? *connection_ : connection_.emplace(url_, stop_);
}

CharsetName ServerCharsets::charset_of(uint32_t collation) {
  const bool shared = connection().flavor() == Flavor::mariadb &&
                      connection().server_version() >= kMariadbWithSharedCollations;
  const auto rows = connection().query(
      kAction,
      fmt::format("SELECT character_set_name, maxlen FROM information_schema.character_sets JOIN "
                  "information_schema.{} USING (character_set_name) WHERE id = {}",
                  shared ? "collation_character_set_applicability" : "collations", collation));
  if (rows.empty()) throw MalformedBytes("an event names a collation that the server lacks");
  return {rows[0].text(0), static_cast<uint32_t>(rows[0].number(1))};
}

Charset& ServerCharsets::named(const std::string& charset) {
  if (const auto known = by_name_.find(charset); known != by_name_.end()) return known->second;
  const auto rows = connection().query(
      kAction, "SELECT maxlen FROM information_schema.character_sets WHERE character_set_name = " +
                   quote_text(charset));
  const CharsetName name{charset, static_cast<uint32_t>(rows.at(0).number(0))};
  return by_name_.try_emplace(charset, name, *this).first->second;
}

std::vector<char32_t> ServerCharsets::look_up(const std::string& charset,
                                              std::span<const std::string> sequences) {
  std::string sql;
  for (const std::string& sequence : sequences) {
    sql += sql.empty() ? "SELECT " : ", ";
    sql += "CAST(CONVERT(CONVERT(";
    append_binary_literal(sql, sequence);
    sql += fmt::format(" USING {}) USING utf32) AS BINARY)", quote_identifier(charset));
  }
  const ResultRow row = connection().query(kAction, sql).at(0);
  std::vector<char32_t> characters(sequences.size(), kNoCharacter);
  for (size_t i = 0; i < sequences.size(); ++i) {
    const std::string converted = row.text(i);
    if (converted.size() != sizeof(char32_t)) continue;
    ByteReader bytes(converted);
    const auto character = static_cast<char32_t>(read_big(bytes, sizeof(char32_t)));
    // The server marks what it cannot convert with a question mark.
    if (character != '?' || sequences[i] == "?") characters[i] = character;
  }
  return characters;
}

}  // namespace strait::mysql
