#pragma once

#include <string>
#include <string_view>

#include "connectors/mysql/columns.h"

namespace strait::mysql {

/// Reads one column's values exactly, in their canonical encoding.
class ColumnReader {
 public:
  explicit ColumnReader(const DeclaredColumn& column);

  /// What to select. It is not always the column itself: a FLOAT prints with too few digits.
  [[nodiscard]] const std::string& expression() const { return expression_; }

  /// Returns a view of `selected` or of `scratch`. Throws MalformedBytes.
  [[nodiscard]] std::string_view convert(std::string_view selected, std::string& scratch) const;

 private:
  std::string expression_;
  LogicalType logical_;
};

/// Appends the literal that stores a canonical value in `column` exactly, and finds it there by
/// index. Throws MalformedBytes for bytes that are no value of the column's logical type.
void append_literal(std::string& sql, const DeclaredColumn& column, std::string_view value);

/// Appends a condition that holds when the column has exactly this value, whatever its collation.
void append_exact_match(std::string& sql, const DeclaredColumn& column, Value value);

}  // namespace strait::mysql
