#include "connectors/postgresql/canonical.h"

#include <absl/strings/escaping.h>

#include <algorithm>

#include "base/bytes.h"

namespace strait::postgresql {

Conversion conversion_for(const ColumnType& type) {
  switch (type.logical) {
    case LogicalType::boolean: return Conversion::boolean;
    case LogicalType::binary: return Conversion::bytea;
    case LogicalType::padded_text: return Conversion::padded_text;
    case LogicalType::instant: return Conversion::instant;
    // A domain over money has a name of its own, and numeric(19,2) converts to itself.
    case LogicalType::decimal:
      return type.precision == 19 && type.scale == 2 ? Conversion::money : Conversion::none;
    default: return Conversion::none;
  }
}

std::string_view convert(Conversion conversion, std::string_view text, std::string& scratch) {
  switch (conversion) {
    case Conversion::none: return text;
    case Conversion::boolean: return text == "t" ? "1" : "0";
    case Conversion::padded_text: return text.substr(0, text.find_last_not_of(' ') + 1);
    case Conversion::bytea:
      if (!text.starts_with("\\x")) throw MalformedBytes("a bytea value is not in hex");
      scratch = absl::HexStringToBytes({text.data() + 2, text.size() - 2});
      return scratch;
    case Conversion::instant:
      if (text.ends_with("+00")) return text.substr(0, text.size() - 3);
      if (text.ends_with("infinity")) return text;
      if (!text.ends_with("+00 BC")) throw MalformedBytes("a timestamp is not in UTC");
      return scratch.assign(text.substr(0, text.size() - 6)).append(" BC");
    case Conversion::money:
      scratch = text;
      std::erase_if(scratch, [](char c) { return c == '$' || c == ','; });
      return scratch;
  }
  return text;
}

}  // namespace strait::postgresql
