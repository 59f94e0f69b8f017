#pragma once

#include <string>
#include <string_view>

namespace strait::mysql {

/// Appends an expression that gives MySQL's binary JSON this document. The server's parser makes a
/// double of every fraction, so those that this would respell, as 1.50, are put in as decimals.
/// Throws MalformedBytes for a number that neither holds.
void append_json_literal(std::string& sql, std::string_view document);

}  // namespace strait::mysql
