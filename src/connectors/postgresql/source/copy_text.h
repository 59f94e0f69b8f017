#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/postgresql/canonical.h"
#include "model/value.h"

namespace strait::postgresql {

/// Turns the text that COPY TO writes into canonical values.
class CopyTextDecoder {
 public:
  explicit CopyTextDecoder(const TableSchema& table);

  /// Rewrites `rows`, which are whole lines, in place. The result is valid until the next call and
  /// while `rows` is. Throws MalformedBytes.
  [[nodiscard]] std::span<const Value> decode(std::string& rows);

 private:
  Value decode_field(char*& next, Conversion conversion);

  std::vector<Conversion> conversions_;
  std::vector<Value> values_;
  std::string scratch_;
};

}  // namespace strait::postgresql
