#pragma once

#include <string>
#include <string_view>

#include "connectors/mysql/catalog.h"
#include "connectors/mysql/server_charsets.h"

namespace strait::mysql {

/// Reads some columns of a table exactly, in their canonical encoding.
class RowReader {
 public:
  RowReader(TableName table, ServerCharsets& charsets)
      : table_(std::move(table)), charsets_(&charsets) {}

  void add(const DeclaredColumn& column);

  /// Reads this expression, which gives a value of the column's type.
  void add(const DeclaredColumn& column, const std::string& expression);

  /// What to select. It is not always the columns themselves: a FLOAT prints with too few digits.
  [[nodiscard]] const std::string& select_list() const { return select_list_; }

  /// The result holds views of `selected` and of this, until the next call. Throws Error for bytes
  /// that are no text in their column's character set.
  [[nodiscard]] Row convert(Row selected);

 private:
  struct Field {
    std::string name;
    LogicalType logical;
    Charset* charset = nullptr;
    std::string scratch;
  };

  static std::string_view convert(Field& field, std::string_view selected);

  TableName table_;
  ServerCharsets* charsets_;
  std::string select_list_;
  std::vector<Field> fields_;
  std::vector<Value> row_;
};

/// Appends the literal that stores a canonical value in a column exactly. Throws MalformedBytes
/// unless the server would read it as that value.
void append_literal(std::string& sql, const DeclaredType& type, Value value);

/// As append_literal, for a search in which the column may be unable to hold the value. Not for
/// writes: MySQL warns at the name of a deprecated character set, such as utf8mb3.
void append_comparand(std::string& sql, const DeclaredColumn& column, Value value);

/// Appends a condition that holds when the column has exactly this value, whatever its collation.
void append_exact_match(std::string& sql, const DeclaredColumn& column, Value value);

/// Two canonical values are equal in this column only when their bytes are.
[[nodiscard]] bool has_exact_equality(const DeclaredColumn& column);

void append_float(std::string& out, float number);
void append_float(std::string& out, double number);

}  // namespace strait::mysql
