#pragma once

#include <string>
#include <string_view>

#include "mapping/expression/expr.h"
#include "model/schema.h"

namespace strait {

/// A name as a parameter file has it. Without quotes, its letter case need not match.
struct Name {
  std::string text;
  bool quoted = false;
  Place place;

  [[nodiscard]] bool has_wildcard() const { return text.find_first_of("*?") != text.npos; }
};

/// `[catalog.][schema.]table`, in which `*` stands for any run and `?` for one character.
struct TablePattern {
  Name catalog;
  Name schema;  ///< Empty for any.
  Name table;

  [[nodiscard]] bool has_wildcard() const { return schema.has_wildcard() || table.has_wildcard(); }
  [[nodiscard]] bool matches(const TableName& name, bool exact_case) const;
  [[nodiscard]] std::string display() const { return TableName{schema.text, table.text}.display(); }
};

[[nodiscard]] bool matches_wildcards(std::string_view pattern, std::string_view text,
                                     bool ignore_case);

}  // namespace strait
