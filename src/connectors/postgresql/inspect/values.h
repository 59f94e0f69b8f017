#pragma once

#include <string>
#include <string_view>

#include "connectors/postgresql/target/catalog.h"

namespace strait::postgresql {

/// Whether `value` is canonical for a column of this type, as far as can be told without the
/// server. That is all the way for the types that is_plain accepts.
[[nodiscard]] bool could_hold(const DeclaredType& type, std::string_view value);

/// Integers, text, bytea and uuid: the types whose input and binary form are simple.
[[nodiscard]] bool is_plain(const DeclaredType& type);

/// What the type's input function reads as the canonical `value`.
[[nodiscard]] std::string input_text(const DeclaredType& type, std::string_view value);

/// A literal on one line, without a type. Assigned to a column, it is never silently cut short.
[[nodiscard]] std::string untyped_literal(const DeclaredType& type, std::string_view value);

/// `expression`, which has the declared type, as a value of the type beneath any domains.
[[nodiscard]] std::string without_domain(const DeclaredType& type, const std::string& expression);

// Conditions on `stored`, an expression for the column. `other` has the column's base type.

[[nodiscard]] std::string is_null(const std::string& stored);

/// As the column's index has it, or by their text where there is no such operator.
[[nodiscard]] std::string is_equal(const StoredColumn& column, const std::string& stored,
                                   const std::string& other);

/// Also tells `1.0` from `1.00`, and `a` from `A` under any collation.
[[nodiscard]] std::string is_identical(const StoredColumn& column, const std::string& stored,
                                       const std::string& other);

/// `comparison` is `<` or `>=`. The canonical `bound` may come from any column that sorts alike.
[[nodiscard]] std::string is_ordered(const StoredColumn& column, const std::string& stored,
                                     std::string_view comparison, std::string_view bound);

}  // namespace strait::postgresql
