#include "params/expression_parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace strait::params {
namespace {

/// Compiling, running and freeing an expression all recurse this deep.
constexpr size_t kDeepest = 300;

struct Node {
  Expr expr;
  size_t height = 1;
};

Problem too_deep(Origin origin) {
  return {Severity::malformed, origin,
          fmt::format("this expression nests more than {} deep", kDeepest)};
}

Node leaf(Expr::Kind kind, std::string text, Place place) {
  return {{.kind = kind, .text = std::move(text), .place = std::move(place)}};
}

void add_argument(Node& call, Node argument) {
  call.height = std::max(call.height, argument.height + 1);
  if (call.height > kDeepest) throw too_deep(call.expr.place.origin);
  call.expr.arguments.push_back(std::move(argument.expr));
}

template <typename... Nodes>
Node call(std::string name, Place place, Nodes... arguments) {
  Node made = leaf(Expr::Kind::call, std::move(name), std::move(place));
  (add_argument(made, std::move(arguments)), ...);
  return made;
}

bool is_image(std::string_view word) {
  return equal_ignoring_case(word, "BEFORE") || equal_ignoring_case(word, "AFTER");
}

class Parser {
 public:
  Parser(Cursor& in, bool ansi_quotes) : in_(in), ansi_quotes_(ansi_quotes) {}

  Node expression() {
    if (++depth_ > kDeepest) throw too_deep(in_.origin());
    Node parsed = joined("OR", &Parser::conjunction);
    --depth_;
    return parsed;
  }

 private:
  Node conjunction() { return joined("AND", &Parser::comparison); }

  Node joined(const char* keyword, Node (Parser::*operand)()) {
    Node first = (this->*operand)();
    if (in_.peek_word() != keyword) return first;
    const Place place = first.expr.place;
    Node all = call(keyword, place, std::move(first));
    while (in_.accept(keyword)) add_argument(all, (this->*operand)());
    return all;
  }

  Node comparison() {
    Node left = sum();
    while (is_among(in_.peek(), "=<>") || (in_.peek() == '!' && in_.peek(1) == '=')) {
      const Place place = in_.place();
      const std::string pair{in_.peek(), in_.peek(1)};
      const bool is_pair = pair == "<>" || pair == "<=" || pair == ">=" || pair == "!=";
      std::string sign(in_.take(is_pair ? 2 : 1));
      if (sign == "!=") sign = "<>";
      const bool may_test_state = sign == "=" || sign == "<>";
      if (may_test_state && in_.accept("@NULL")) {
        left = call("IS NULL", place, std::move(left));
        if (sign == "<>")
          left = call("=", place, std::move(left), leaf(Expr::Kind::number, "0", place));
      } else if (may_test_state && in_.accept("@PRESENT")) {
        left = presence(std::move(left), sign == "=", place);
      } else if (may_test_state && in_.accept("@ABSENT")) {
        left = presence(std::move(left), sign == "<>", place);
      } else {
        left = call(sign, place, std::move(left), sum());
      }
    }
    return left;
  }

  /// A NULL is in the record, so here it counts as present.
  static Node presence(Node value, bool present, const Place& place) {
    Node test = call("@COLTEST", place, std::move(value),
                     leaf(Expr::Kind::name, present ? "PRESENT" : "MISSING", place));
    if (present) add_argument(test, leaf(Expr::Kind::name, "NULL", place));
    return test;
  }

  Node sum() { return chain("+-", &Parser::product); }
  Node product() { return chain("*/\\", &Parser::signed_operand); }

  Node chain(std::string_view signs, Node (Parser::*operand)()) {
    Node left = (this->*operand)();
    while (is_among(in_.peek(), signs)) {
      const Place place = in_.place();
      const std::string sign(in_.take(1));
      left = call(sign, place, std::move(left), (this->*operand)());
    }
    return left;
  }

  Node signed_operand() {
    if (!is_among(in_.peek(), "+-")) return operand();
    const Place place = in_.place();
    bool negative = false;
    while (is_among(in_.peek(), "+-")) negative = negative != (in_.take(1) == "-");
    const bool is_literal = number_length() > 0;
    Node value = operand();
    if (!negative) return value;
    if (is_literal) return leaf(Expr::Kind::number, '-' + value.expr.text, place);
    return call("-", place, leaf(Expr::Kind::number, "0", place), std::move(value));
  }

  /// Zero when no number is next, as when a name starts with a digit.
  [[nodiscard]] size_t number_length() const {
    const auto after_digits = [&](size_t at) {
      while (is_digit(in_.peek(at))) ++at;
      return at;
    };
    size_t length = after_digits(0);
    if (in_.peek(length) == '.' && (length > 0 || is_digit(in_.peek(1))))
      length = after_digits(length + 1);
    if (length > 0 && is_among(in_.peek(length), "eE")) {
      const size_t digits = length + (is_among(in_.peek(length + 1), "+-") ? 2 : 1);
      if (is_digit(in_.peek(digits))) length = after_digits(digits);
    }
    return is_name_character(in_.peek(length)) ? 0 : length;
  }

  Node operand() {
    const Place place = in_.place();
    if (in_.accept('(')) {
      Node inner = expression();
      in_.expect(')');
      return inner;
    }
    if (in_.peek() == '@') return function(place);
    if (in_.peek() == '\'' || (in_.peek() == '"' && !ansi_quotes_))
      return leaf(Expr::Kind::text, unescape(in_.quoted()), place);
    if (const size_t length = number_length(); length > 0)
      return leaf(Expr::Kind::number, std::string(in_.take(length)), place);
    return column(place);
  }

  Node column(const Place& place, std::string_view also = "") {
    Name name = in_.name("a value", also);
    std::string qualifier;
    const std::string next = in_.peek_word();
    if (!name.quoted && is_image(name.text) && next != "AND" && next != "OR" &&
        (!next.empty() || in_.peek() == '"')) {
      qualifier = std::exchange(name, in_.name("a column's name")).text;
    }
    while (in_.accept('.')) qualifier = std::exchange(name, in_.name("a name")).text;
    const bool names_image = is_image(qualifier);
    Node read{{Expr::Kind::name, name.text, {}, place, names_image ? "" : qualifier, name.quoted}};
    if (names_image) return call('@' + ascii_upper(qualifier), place, std::move(read));
    return read;
  }

  Node function(const Place& place) {
    in_.expect('@');
    if (in_.peek_word().empty()) in_.fail_expecting("a function's name");
    Node made = call('@' + in_.word(), place);
    if (!in_.accept('(')) return made;
    if (made.expr.text == "@TOKEN" && is_word_character(in_.peek())) {
      const Name token = in_.name("a token's name", "-.");
      add_argument(made, leaf(Expr::Kind::text, token.text, token.place));
    } else if (made.expr.text == "@GETVAL" && in_.peek() != ')') {
      add_argument(made, column(in_.place(), "-"));
    } else if (in_.peek() != ')') {
      add_argument(made, expression());
    }
    while (in_.accept(',') && in_.peek() != ')') add_argument(made, expression());
    in_.expect(')');
    return made;
  }

  Cursor& in_;
  bool ansi_quotes_;
  size_t depth_ = 0;
};

}  // namespace

Expr parse_expression(Cursor& in, bool ansi_quotes) {
  return Parser(in, ansi_quotes).expression().expr;
}

}  // namespace strait::params
