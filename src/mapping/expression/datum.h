#pragma once

#include <string_view>

#include "model/schema.h"
#include "model/value.h"

namespace strait {

/// The value of an expression, in the canonical encoding of its type. It owns nothing.
struct Datum {
  /// Of two arguments, the later state is the one that a result takes.
  enum class State : uint8_t { present, null, missing, invalid };

  State state = State::missing;
  LogicalType type = LogicalType::text;
  std::string_view bytes;

  static Datum of(LogicalType type, std::string_view bytes) {
    return {State::present, type, bytes};
  }
  static Datum of(LogicalType type, const Value& value) {
    if (value.has_bytes()) return of(type, value.bytes());
    return {value.is_null() ? State::null : State::missing, type};
  }
  static Datum text(std::string_view bytes) { return of(LogicalType::text, bytes); }
  static Datum number(std::string_view digits) { return of(LogicalType::decimal, digits); }
  static Datum truth(bool holds) { return number(holds ? "1" : "0"); }
  static Datum invalid() { return {State::invalid}; }

  [[nodiscard]] bool is_present() const { return state == State::present; }

  [[nodiscard]] bool is_numeric() const {
    return type == LogicalType::integer || type == LogicalType::decimal ||
           type == LogicalType::boolean || type == LogicalType::float32 ||
           type == LogicalType::float64;
  }

  [[nodiscard]] bool is_moment() const {
    return type == LogicalType::date || type == LogicalType::timestamp ||
           type == LogicalType::instant;
  }
};

}  // namespace strait
