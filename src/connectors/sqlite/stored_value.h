#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/sqlite/database.h"

namespace strait::sqlite {

/// A value as SQLite holds it, with a type of its own. It does not own its bytes.
struct StoredValue {
  enum class Type { null, integer, real, text, blob };

  Type type = Type::null;
  int64_t integer = 0;
  double real = 0;
  std::string_view bytes;

  [[nodiscard]] bool is_number() const { return type == Type::integer || type == Type::real; }
};

/// Its bytes last until the statement moves on.
[[nodiscard]] StoredValue column_value(const Statement& row, int column);

[[nodiscard]] bool is_printable_utf8(std::string_view text);

/// One SQL literal for each value, which parse_literal reads back exactly.
void append_literal(const StoredValue& value, std::string& out);

/// Nullopt for anything that append_literal does not write. The result may view `storage`.
[[nodiscard]] std::optional<StoredValue> parse_literal(std::string_view literal,
                                                       std::string& storage);

/// SQL that gives exactly this value, on a connection without our functions too.
[[nodiscard]] std::string to_sql(Database& database, const StoredValue& value);

}  // namespace strait::sqlite
