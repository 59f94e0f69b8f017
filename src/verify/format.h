#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/schema.h"
#include "model/value.h"

namespace strait {

/// What the user allows two values of a column to differ by.
struct Tolerance {
  std::optional<int> precision;  ///< Significant digits of a number that count.
  std::optional<int> scale;      ///< Digits after the point that count, in a number or in seconds.
  std::string time_zone;         ///< In which a timestamp without a zone is local time.
  bool trim = false;             ///< Trailing spaces do not count.
  bool empty_as_null = false;

  bool operator==(const Tolerance&) const = default;
};

/// Reads a list such as `scale:2,timezone:Europe/Paris,trim,empty-as-null,precision:6`, or throws.
[[nodiscard]] Tolerance parse_tolerance(std::string_view text);

/// As parse_tolerance reads it.
[[nodiscard]] std::string to_string(const Tolerance& tolerance);

/// Starts what stands for a value that the mapping refuses, and the reason follows. It is not
/// UTF-8, so that it differs from all that a target has.
inline constexpr std::string_view kUnmappable = "\xff\xfd(cannot be mapped) ";

class ValueGuard;
struct Zone;

/// What a ValueGuard is made from.
struct GuardTerms {
  ColumnType source;
  ColumnType target;
  std::string policy;
};

/// Brings one side's values of a column to the form in which the two sides are compared. Plain
/// data but for `zone` and `guard`, which an agent makes again from the fields beside them.
struct Format {
  enum class Kind : uint8_t {
    exact,
    boolean,
    number,
    real,    ///< A number, where every spelling of one 64-bit float counts as the same.
    single,  ///< A 32-bit float, in any spelling.
    date,
    time,
    timestamp,
    instant,
    uuid,
    json,
    number_or_time,  ///< Whichever the value is.
  };

  Kind kind = Kind::exact;
  Tolerance tolerance;  ///< `time_zone` is set only on the side whose timestamps have no zone.
  std::shared_ptr<const Zone> zone;  ///< The column's time zone, on both sides.
  std::string zone_name;
  bool signed_zero = false;  ///< -0 differs from 0.
  bool loosely_typed = false;

  /// On the source, where a policy alters values that the target cannot hold. It comes first.
  std::shared_ptr<const ValueGuard> guard;
  std::optional<GuardTerms> guard_terms;

  /// Whether normalize() returns every value as it is.
  [[nodiscard]] bool is_identity() const {
    return kind == Kind::exact && tolerance == Tolerance() && !guard;
  }
};

/// One side of a column, for choosing its format.
struct TypedColumn {
  ColumnType type;
  bool loosely_typed = false;  ///< See InspectorTraits.
};

struct FormatPair {
  Format source;
  Format target;

  /// For Selection::Column::as, on both sides.
  std::optional<LogicalType> read_as;
};

/// The cheapest formats under which two values are equal exactly when they differ in form alone or
/// within the tolerance. Throws an Error that names `column` when the tolerance does not apply to
/// these types.
[[nodiscard]] FormatPair choose_formats(const TypedColumn& source, const TypedColumn& target,
                                        const Tolerance& tolerance, std::string_view column);

/// Returns a view of `value` or of `scratch`. NULL and absent stay as they are, and so does a value
/// that is not of the format's kind.
[[nodiscard]] Value normalize(const Format& format, Value value, std::string& scratch);

/// The source's exact value as the target must store it: itself, but for a policy, or a change of
/// time zone or to the canonical spelling. Throws for a mistyped value that a strict target cannot
/// hold, and for one that could not be mapped.
[[nodiscard]] Value for_target(const FormatPair& formats, Value value, std::string& scratch);

}  // namespace strait
