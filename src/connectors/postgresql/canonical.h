#pragma once

#include <string>
#include <string_view>

#include "model/schema.h"

namespace strait::postgresql {

/// What it takes to turn a type's output, under a Connection's settings, into canonical bytes.
enum class Conversion : uint8_t { none, boolean, bytea, padded_text, instant, money };

[[nodiscard]] Conversion conversion_for(const ColumnType& type);

/// Returns a view of `text` or of `scratch`. Throws MalformedBytes.
[[nodiscard]] std::string_view convert(Conversion conversion, std::string_view text,
                                       std::string& scratch);

}  // namespace strait::postgresql
