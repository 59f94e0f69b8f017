#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/schema.h"

namespace strait::mysql {

[[nodiscard]] std::string quote_identifier(std::string_view name);

/// Without a schema, the table is in the connection's database.
[[nodiscard]] std::string quote_table(const TableName& table);

/// In parentheses.
[[nodiscard]] std::string column_list(std::span<const std::string> names);

/// A string literal under a Connection's settings.
[[nodiscard]] std::string quote_text(std::string_view text);
void append_text_literal(std::string& sql, std::string_view text);

void append_binary_literal(std::string& sql, std::string_view bytes);

}  // namespace strait::mysql
