#include "connectors/postgresql/target/fit.h"

#include <algorithm>
#include <charconv>
#include <initializer_list>

#include "connectors/postgresql/target/translation.h"

namespace strait::postgresql {
namespace {

using Logical = LogicalType;

template <typename T>
bool is_among(const T& value, std::initializer_list<T> choices) {
  return std::ranges::find(choices, value) != choices.end();
}

/// A server leaves out the schema of a type that is in its default schema.
bool same_type_name(const std::string& a, const std::string& b) {
  return a == b || a.ends_with('.' + b) || b.ends_with('.' + a);
}

/// `numeric(5,2)[]` becomes `numeric[]`.
std::string without_modifier(std::string name) {
  const size_t open = name.rfind('(');
  const size_t close = name.rfind(')');
  if (open < close && close != name.npos) name.erase(open, close - open + 1);
  return name;
}

/// For a target type that has no logical type, and so no guard.
bool other_type_holds(const ColumnType& source, const DeclaredType& target) {
  const std::string& base = target.base_name;
  const bool textual = is_among(source.logical, {Logical::text, Logical::padded_text});
  if (target.is_enum || base == "bpchar" || same_type_name(base, "citext")) {
    return textual || source.logical == Logical::other;
  }
  if (source.logical == Logical::duration) return base == "interval" && target.base_modifier < 0;
  if (source.logical != Logical::other || target.base_modifier >= 0) return false;
  const std::string name = without_modifier(source.native);
  const auto both_among = [&](std::initializer_list<std::string_view> names) {
    return is_among<std::string_view>(name, names) && is_among<std::string_view>(base, names);
  };
  return same_type_name(name, base) || both_among({"text[]", "character varying[]"}) ||
         both_among({"smallint[]", "integer[]", "bigint[]"});
}

bool holds(const ColumnType& source, const DeclaredType& target) {
  const Logical from = source.logical;
  const bool is_integer = from == Logical::integer;
  switch (target.described.logical) {
    case Logical::text:
    case Logical::padded_text: return from != Logical::binary;
    case Logical::boolean: return from == Logical::boolean || is_integer;
    case Logical::integer:
    case Logical::decimal:
      return from == Logical::boolean || is_integer || from == Logical::decimal;
    case Logical::float32:
      return from == Logical::float32 || (is_integer && source.precision.value_or(64) <= 16);
    case Logical::float64:
      return is_among(from, {Logical::float32, Logical::float64}) ||
             (is_integer && source.precision.value_or(64) <= 32);
    case Logical::timestamp: return is_among(from, {Logical::timestamp, Logical::date});
    case Logical::time: return is_among(from, {Logical::time, Logical::duration});
    // jsonb drops repeated keys and white space, and json keeps its text.
    case Logical::json:
      return target.base_oid == kJsonb ? from == Logical::json && !source.limits.json_spelling
                                       : is_among(from, {Logical::json, Logical::text});
    case Logical::other: return other_type_holds(source, target);
    default: return from == target.described.logical;
  }
}

/// The limit of the target, when the source's values can exceed it.
std::optional<int> tighter(std::optional<int> source, std::optional<int> target) {
  return source && target && *source <= *target ? std::nullopt : target;
}

bool exceeds_characters(std::string_view text, int limit) {
  const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
  return std::ssize(text) > limit && std::ranges::count_if(text, starts_character) > limit;
}

/// For a number or a time. A negative scale rounds digits before the point.
bool exceeds_scale(std::string_view text, int scale) {
  const auto point = static_cast<ptrdiff_t>(std::min(text.find('.'), text.size()));
  const ptrdiff_t first_lost = std::max<ptrdiff_t>(point + scale + (scale < 0 ? 0 : 1), 0);
  return text.find_first_of("123456789", static_cast<size_t>(first_lost)) != text.npos;
}

bool exceeds_bits(std::string_view text, int bits) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const int64_t sign_bits = number >> (bits - 1);
  return error != std::errc() || end != text.end() || (sign_bits != 0 && sign_bits != -1);
}

}  // namespace

Fit fit(const ColumnType& source, const DeclaredType& target) {
  const ColumnType& type = target.described;
  if (source.logical == type.logical && source.precision == type.precision &&
      source.scale == type.scale && same_type_name(source.native, type.native)) {
    return Fit::mirror;
  }
  if (source.logical != Logical::other && type == translated_type(source)) return Fit::mirror;
  return holds(source, target) ? Fit::holds : Fit::alters;
}

ValueGuard::ValueGuard(const ColumnType& source, const ColumnType& target) {
  const bool from_text = is_among(source.logical, {Logical::text, Logical::padded_text});
  if (is_among(target.logical, {Logical::text, Logical::padded_text})) {
    max_characters_ = tighter(from_text ? source.precision : std::nullopt, target.precision);
    drops_trailing_spaces_ =
        target.logical == Logical::padded_text && source.logical != Logical::padded_text;
    // Between like types the server's own refusal is enough, and spares each value a scan.
    refuses_nul_ = source.native != target.native;
  } else if (target.logical == Logical::integer) {
    max_bits_ = tighter(source.logical == Logical::integer ? source.precision : std::nullopt,
                        target.precision);
  } else {
    max_scale_ = tighter(source.scale, target.scale);
  }
  needed_ = max_characters_ || max_scale_ || max_bits_ || drops_trailing_spaces_ || refuses_nul_;
}

const char* ValueGuard::inspect(std::string_view value) const {
  if (refuses_nul_ && value.find('\0') != value.npos) return "the text has a NUL character";
  if (max_characters_ && exceeds_characters(value, *max_characters_)) return "the text is too long";
  if (drops_trailing_spaces_ && value.ends_with(' ')) {
    return "the text ends in a space, which would be lost in the padding";
  }
  if (max_scale_ && exceeds_scale(value, *max_scale_)) return "the value would be rounded";
  if (max_bits_ && exceeds_bits(value, *max_bits_)) {
    return "the number is out of range, or has a decimal point";
  }
  return nullptr;
}

}  // namespace strait::postgresql
