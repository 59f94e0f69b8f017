#pragma once

#include <string>
#include <string_view>

namespace strait::mysql {

/// The bytes that the server packs a DECIMAL into. `scale` is at most `precision`.
[[nodiscard]] size_t decimal_size(unsigned precision, unsigned scale);

/// With exactly `scale` digits after the point. Throws MalformedBytes.
void append_decimal(std::string& out, std::string_view packed, unsigned precision, unsigned scale);

}  // namespace strait::mysql
