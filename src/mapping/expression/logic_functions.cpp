// Operators, choices, and the tests of a value's state.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "mapping/expression/decimal.h"
#include "mapping/expression/functions.h"
#include "mapping/expression/moment.h"

namespace strait {
namespace {

using State = Datum::State;

bool is_true(const Datum& truth) { return truth.bytes == "1"; }

/// 1 or -1 for what lies beyond every number or date, and else 0.
int extreme(const Datum& value) {
  if (value.bytes == "Infinity" || value.bytes == "infinity") return 1;
  const bool is_lowest = value.bytes == "-Infinity" || value.bytes == "-infinity" ||
                         value.bytes.starts_with("0000-00-00");
  return is_lowest ? -1 : 0;
}

template <typename T>
std::optional<int> order_of(const std::optional<T>& a, const std::optional<T>& b) {
  if (!a || !b) return std::nullopt;
  return *a < *b ? -1 : static_cast<int>(*a > *b);
}

std::string_view as_number(const Datum& value) {
  if (equal_ignoring_case(value.bytes, "true")) return "1";
  return equal_ignoring_case(value.bytes, "false") ? "0" : value.bytes;
}

std::optional<int> compare_finite(const Datum& a, const Datum& b) {
  if (a.type == LogicalType::boolean || b.type == LogicalType::boolean)
    return compare_numbers(as_number(a), as_number(b));
  if (a.is_numeric() || b.is_numeric()) return compare_numbers(a.bytes, b.bytes);
  if (a.type == b.type) return order_of(parse_moment(a.bytes), parse_moment(b.bytes));
  return order_of(local_moment(a), local_moment(b));
}

/// Numbers, dates and times compare by value, also with text that spells one. Text compares
/// bytewise.
std::optional<int> compare(const Datum& a, const Datum& b) {
  const auto either_is = [&](LogicalType type) { return a.type == type || b.type == type; };
  if (a.is_numeric() || b.is_numeric() || a.is_moment() || b.is_moment()) {
    if (const auto order = compare_finite(a, b)) return order;
    if (extreme(a) == 0 && extreme(b) == 0) return std::nullopt;
    return std::clamp(extreme(a) - extreme(b), -1, 1);
  }
  if (either_is(LogicalType::uuid))
    return std::clamp(ascii_lower(a.bytes).compare(ascii_lower(b.bytes)), -1, 1);
  if (either_is(LogicalType::time) || either_is(LogicalType::duration)) {
    const auto of_day = [](const Datum& time) {
      return parse_moment("1970-01-01 " + std::string(time.bytes));
    };
    if (const auto order = order_of(of_day(a), of_day(b))) return order;
  }
  const bool padded = either_is(LogicalType::padded_text);
  const auto kept = [&](std::string_view text) {
    return padded ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
  };
  return std::clamp(kept(a.bytes).compare(kept(b.bytes)), -1, 1);
}

template <typename Holds>
Datum comparison(Arguments values, Arena& /*arena*/) {
  const auto order = compare(values[0], values[1]);
  return order ? Datum::truth(Holds()(*order, 0)) : Datum::invalid();
}

template <char kOperation>
Datum arithmetic(Arguments values, Arena& arena) {
  const auto result = calculate(kOperation, values[0].bytes, values[1].bytes);
  return result ? Datum::number(arena.copy(*result)) : Datum::invalid();
}

/// As in SQL, an operand that decides the result does so whatever the others' states.
template <bool kDecisive>
Evaluator connective(const Expr& call, Compiler& compiler) {
  return [operands = compiler.compile_all(call.arguments)](Frame& frame) {
    State state = State::present;
    for (const Evaluator& operand : operands) {
      const Datum truth = truth_of(operand(frame));
      if (truth.is_present() && is_true(truth) == kDecisive) return truth;
      state = std::max(state, truth.state);
    }
    return state == State::present ? Datum::truth(!kDecisive) : Datum{state};
  };
}

Evaluator is_null(const Expr& call, Compiler& compiler) {
  return [value = compiler.compile(call.arguments[0])](Frame& frame) {
    const State state = value(frame).state;
    return state > State::null ? Datum{state} : Datum::truth(state == State::null);
  };
}

/// @IF and @EVAL.
Evaluator first_true(const Expr& call, Compiler& compiler) {
  if (call.arguments.size() % 2 == 0) compiler.mark_unreproducible("an @EVAL without a default");
  return [parts = compiler.compile_all(call.arguments)](Frame& frame) {
    for (size_t i = 0; i + 1 < parts.size(); i += 2) {
      const Datum truth = truth_of(parts[i](frame));
      if (!truth.is_present()) return truth;
      if (is_true(truth)) return parts[i + 1](frame);
    }
    return parts.size() % 2 == 1 ? parts.back()(frame) : Datum();
  };
}

Evaluator first_equal(const Expr& call, Compiler& compiler) {
  if (call.arguments.size() % 2 == 1) compiler.mark_unreproducible("a @CASE without a default");
  return [parts = compiler.compile_all(call.arguments)](Frame& frame) {
    const Datum value = parts[0](frame);
    if (!value.is_present()) return value;
    for (size_t i = 1; i + 1 < parts.size(); i += 2) {
      const Datum test = parts[i](frame);
      if (test.is_present() && compare(value, test) == 0) return parts[i + 1](frame);
    }
    return parts.size() % 2 == 0 ? parts.back()(frame) : Datum();
  };
}

Evaluator test_state(const Expr& call, Compiler& compiler) {
  constexpr std::array<std::string_view, 4> kSpecialNumbers{"NaN", "sNaN", "Infinity", "-Infinity"};
  compiler.dependencies.tests_presence = true;
  std::vector<size_t> tests;
  for (const Expr& state : std::span(call.arguments).subspan(1)) {
    tests.push_back(keyword_argument(
        state, {"PRESENT", "NULL", "MISSING", "INVALID", "NAN", "SNAN", "INF", "-INF"}));
  }
  return [value = compiler.compile(call.arguments[0]), tests, kSpecialNumbers](Frame& frame) {
    const Datum tested = value(frame);
    return Datum::truth(std::ranges::any_of(tests, [&](size_t test) {
      return test < 4 ? static_cast<size_t>(tested.state) == test
                      : tested.is_numeric() && tested.bytes == kSpecialNumbers.at(test - 4);
    }));
  };
}

Evaluator give_state(const Expr& call, Compiler& compiler) {
  const auto state =
      static_cast<State>(1 + keyword_argument(call.arguments[0], {"NULL", "MISSING", "INVALID"}));
  if (state == State::missing) compiler.mark_unreproducible("@COLSTAT (MISSING)");
  return [state](Frame&) { return Datum{state}; };
}

Datum is_one_of(Arguments values, Arena& /*arena*/) {
  return Datum::truth(std::ranges::any_of(
      values.subspan(1), [&](const Datum& other) { return compare(values[0], other) == 0; }));
}

Datum identity(Arguments values, Arena& /*arena*/) { return values[0]; }

}  // namespace

Datum truth_of(const Datum& value) {
  if (!value.is_present()) return value;
  const auto sign = compare_numbers(value.bytes, "0");
  return sign ? Datum::truth(*sign != 0) : Datum::invalid();
}

Datum integer_datum(int64_t number, Arena& arena) {
  const fmt::format_int digits(number);
  return Datum::number(arena.copy({digits.data(), digits.size()}));
}

size_t keyword_argument(const Expr& argument, std::initializer_list<std::string_view> choices) {
  // The parser reads -INF as 0 - INF.
  const bool negated = argument.kind == Expr::Kind::call && argument.text == "-";
  const std::string word = negated ? '-' + argument.arguments[1].text : argument.text;
  const std::span known(choices.begin(), choices.size());
  if (const auto found = find_name(known, word, false)) return *found;
  throw BadExpression(
      argument,
      fmt::format("{} is not one of {}{}", word, fmt::join(choices, ", "), suggestion(word, known)),
      true);
}

std::vector<Function> logic_functions() {
  constexpr Arity kTwo{2, 2};
  return {
      {"+", "", "", kTwo, arithmetic<'+'>},
      {"-", "", "", kTwo, arithmetic<'-'>},
      {"*", "", "", kTwo, arithmetic<'*'>},
      {"/", "", "", kTwo, arithmetic<'/'>},
      {"\\", "", "", kTwo, arithmetic<'\\'>},
      {"=", "", "", kTwo, comparison<std::equal_to<>>},
      {"<>", "", "", kTwo, comparison<std::not_equal_to<>>},
      {"<", "", "", kTwo, comparison<std::less<>>},
      {">", "", "", kTwo, comparison<std::greater<>>},
      {"<=", "", "", kTwo, comparison<std::less_equal<>>},
      {">=", "", "", kTwo, comparison<std::greater_equal<>>},
      {"AND", "", "", {2, SIZE_MAX}, nullptr, connective<false>},
      {"OR", "", "", {2, SIZE_MAX}, nullptr, connective<true>},
      {"IS NULL", "", "", {1, 1}, nullptr, is_null},
      {"@IF", "test, a, b", "a when the test is not zero, else b", {3, 3}, nullptr, first_true},
      {"@EVAL",
       "test, result, ... [, default]",
       "The result after the first true test, else the default, else MISSING",
       {2, kAnyNumber},
       nullptr,
       first_true},
      {"@CASE",
       "value, test, result, ... [, default]",
       "The result after the first test equal to the value, else the default, else MISSING",
       {3, kAnyNumber},
       nullptr,
       first_equal},
      {"@VALONEOF",
       "value, a, ...",
       "Whether the value is in the list",
       {2, kAnyNumber},
       is_one_of},
      {"@COLTEST",
       "value, state, ...",
       "Whether it is in one of the states PRESENT, NULL, MISSING, INVALID, NAN, SNAN, INF and "
       "-INF; always 1 or 0",
       {2, kAnyNumber},
       nullptr,
       test_state},
      {"@COLSTAT", "state", "NULL, MISSING or INVALID", {1, 1}, nullptr, give_state},
      {"@COMPUTE", "expression", "Its value", {1, 1}, identity},
  };
}

}  // namespace strait
