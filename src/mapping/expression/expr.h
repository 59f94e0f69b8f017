#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace strait {

/// Where something is written in a parameter file.
struct Place {
  std::string text;     ///< `file:line:column`
  uint32_t origin = 0;  ///< In the parser's own terms.
};

/// An expression as it was written. Operators are calls too.
struct Expr {
  enum class Kind { number, text, name, call };

  Kind kind = Kind::number;
  std::string text;  ///< The literal, the name, or the function in upper case with its `@`.
  std::vector<Expr> arguments;
  Place place;
  std::string qualifier;  ///< The SQLEXEC before the dot of a name.
  bool quoted = false;
};

/// An expression that cannot be compiled.
struct BadExpression : std::runtime_error {
  /// It is `refused` when it is, or may be, valid in GoldenGate.
  BadExpression(const Expr& where, const std::string& message, bool refused = false)
      : std::runtime_error(message), place(where.place), refused(refused) {}

  Place place;
  bool refused;
};

}  // namespace strait
