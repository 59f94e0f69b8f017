#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "mapping/expression/compiler.h"
#include "mapping/expression/moment.h"

namespace strait {

using Arguments = std::span<const Datum>;

struct Arity {
  size_t least = 0;
  size_t most = 0;
  size_t step = 1;
};

inline constexpr size_t kAnyNumber = 10'000;

/// A function or an operator. It has either `apply` or `compile`.
struct Function {
  std::string_view name;
  std::string_view parameters;
  std::string_view result;  ///< For the reference; empty for an operator.
  Arity arity;
  /// Sees only arguments that are present.
  Datum (*apply)(Arguments, Arena&) = nullptr;
  Evaluator (*compile)(const Expr& call, Compiler&) = nullptr;
};

[[nodiscard]] const std::vector<Function>& all_functions();

[[nodiscard]] std::vector<Function> logic_functions();
[[nodiscard]] std::vector<Function> text_functions();
[[nodiscard]] std::vector<Function> date_functions();
[[nodiscard]] std::vector<Function> context_functions();

/// A call whose result is NULL, MISSING or INVALID when an argument is.
[[nodiscard]] Evaluator strict_call(std::vector<Evaluator> arguments,
                                    std::function<Datum(Arguments, Arena&)> apply);

/// The place in `choices` of an argument that is a bare or quoted keyword. Throws BadExpression.
[[nodiscard]] size_t keyword_argument(const Expr& argument,
                                      std::initializer_list<std::string_view> choices);

/// 1 or 0 for a number; anything else that is present is INVALID.
[[nodiscard]] Datum truth_of(const Datum& value);

/// On the local clock, for a value with a time zone too.
[[nodiscard]] std::optional<Moment> local_moment(const Datum& value);

[[nodiscard]] Datum integer_datum(int64_t number, Arena& arena);

}  // namespace strait
