#include "verify/format.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "engine/inspector.h"

namespace strait {
namespace {

using enum LogicalType;

TypedColumn strict(LogicalType type, std::optional<int> scale = {}) {
  return {{.logical = type, .native = std::string(to_string(type)), .scale = scale}};
}
TypedColumn loose(LogicalType type) { return {{.logical = type}, true}; }
TypedColumn jsonb() {
  return {{.logical = json, .native = "jsonb", .limits = {.json_spelling = false}}};
}

struct Pair {
  Pair(const TypedColumn& source, const TypedColumn& target, std::string_view tolerance = {})
      : formats(choose_formats(
            source, target, tolerance.empty() ? Tolerance() : parse_tolerance(tolerance), "c")) {}

  [[nodiscard]] bool equal(Value source, Value target) const {
    std::string first;
    std::string second;
    return normalize(formats.source, source, first) == normalize(formats.target, target, second);
  }
  [[nodiscard]] bool equal(std::string_view source, std::string_view target) const {
    return equal(Value(source), Value(target));
  }
  [[nodiscard]] bool is_identity() const {
    return formats.source.is_identity() && formats.target.is_identity();
  }
  [[nodiscard]] std::string written(std::string_view source) const {
    std::string scratch;
    return std::string(for_target(formats, Value(source), scratch).bytes());
  }

  FormatPair formats;
};

TEST(Format, LikeTypesAndPlainKeysCostNothing) {
  for (const LogicalType type : {boolean, integer, float32, float64, text, padded_text, binary,
                                 date, LogicalType::time, timestamp, instant, uuid, json, other}) {
    EXPECT_TRUE(Pair(strict(type), strict(type)).is_identity()) << to_string(type);
  }
  for (const LogicalType type : {integer, text, binary}) {
    EXPECT_TRUE(Pair(strict(type), loose(type)).is_identity());
    EXPECT_EQ(Pair(loose(other), strict(type)).formats.read_as, type);
    EXPECT_TRUE(Pair(loose(type), loose(type)).is_identity());
    EXPECT_EQ(Pair(loose(type), loose(type)).formats.read_as, std::nullopt);
  }
  EXPECT_TRUE(Pair(strict(decimal, 2), strict(decimal, 2)).is_identity());
}

TEST(Format, NumbersCompareByTheirExactValue) {
  const Pair pair(strict(decimal), strict(float64));
  EXPECT_TRUE(pair.equal("1.50", "1.5"));
  EXPECT_TRUE(pair.equal("0.000015", "1.5e-05"));
  EXPECT_TRUE(pair.equal("1" + std::string(300, '0'), "1e+300"));
  EXPECT_TRUE(pair.equal("0.00", "-0"));
  EXPECT_TRUE(pair.equal("NaN", "NaN"));
  EXPECT_FALSE(pair.equal("Infinity", "-Infinity"));
  EXPECT_FALSE(pair.equal("9007199254740993", "9.007199254740992e+15"));
  EXPECT_FALSE(pair.equal("0.10000000000000000001", "0.1"));
  EXPECT_FALSE(pair.equal("10", "1"));
  EXPECT_FALSE(pair.equal("1", "1e99999999999999999999"));
}

TEST(Format, AFloatIsTheSameHoweverItIsPrinted) {
  const Pair pair(strict(float64), loose(other));
  EXPECT_TRUE(pair.equal("9.999999999999999e+22", "1e+23"));
  EXPECT_TRUE(pair.equal("4.611686018427388e+18", "4611686018427387904"));
  EXPECT_FALSE(pair.equal("9.007199254740992e+15", "9007199254740993"));
  EXPECT_FALSE(pair.equal("0.3", "0.30000000000000004"));
  EXPECT_FALSE(pair.equal("-0", "0"));
  EXPECT_TRUE(Pair(strict(float64), loose(float64)).equal("-0", "0"));
}

TEST(Format, NumbersRoundHalfAwayFromZero) {
  const Pair cents(strict(decimal), strict(decimal), "scale:2");
  EXPECT_TRUE(cents.equal("-1.005", "-1.01"));
  EXPECT_TRUE(cents.equal("99.995", "100"));
  EXPECT_TRUE(cents.equal("0.005", "0.01"));
  EXPECT_TRUE(cents.equal("-0.0009", "0"));
  EXPECT_TRUE(cents.equal("1.104", "1.1"));
  EXPECT_FALSE(cents.equal("1.004", "1.005"));
  EXPECT_EQ(cents.written("1.004"), "1.004");
  const Pair digits(strict(float64), strict(float32), "precision:3");
  EXPECT_TRUE(digits.equal("123500", "1.24e5"));
  EXPECT_FALSE(digits.equal("0.00123", "0.00124"));
}

TEST(Format, SecondsRoundWithCarry) {
  const Pair stamps(strict(timestamp), loose(text), "scale:3");
  EXPECT_TRUE(stamps.equal("2023-12-31 23:59:59.9996", "2024-01-01T00:00:00.000"));
  EXPECT_TRUE(stamps.equal("0001-12-31 23:59:59.9996 BC", "0001-01-01 00:00:00"));
  EXPECT_TRUE(stamps.equal("1999-01-01 00:00:00.0005", "1999-01-01 00:00:00"));
  EXPECT_FALSE(stamps.equal("2024-01-01 00:00:00.0005", "2024-01-01 00:00:00"));
  EXPECT_TRUE(Pair(strict(LogicalType::time), strict(LogicalType::time), "scale:3")
                  .equal("23:59:59.9996", "24:00:00"));
  EXPECT_TRUE(Pair(loose(text), loose(text), "scale:0").equal("10:00:00.4", "10:00:00"));
}

TEST(Format, ALooseSideMaySpellFreely) {
  const Pair instants(loose(text), strict(instant));
  EXPECT_TRUE(instants.equal("2024-03-01T01:30:00.50+02:00", "2024-02-29 23:30:00.5"));
  EXPECT_TRUE(instants.equal("2024-03-01T00:00Z", "2024-03-01 00:00:00"));
  EXPECT_TRUE(instants.equal("infinity", "infinity"));
  EXPECT_FALSE(instants.equal("2023-02-29 00:00:00", "2023-03-01 00:00:00"));
  EXPECT_EQ(instants.written("2024-03-01T01:30:00-0130"), "2024-03-01 03:00:00");
  EXPECT_FALSE(
      Pair(loose(text), strict(timestamp)).equal("2024-03-01 00:00+02", "2024-03-01 00:00:00"));
  EXPECT_TRUE(Pair(strict(date), loose(text)).equal("2024-03-01", "2024-03-01 00:00:00"));
  EXPECT_FALSE(Pair(strict(date), strict(timestamp)).equal("2024-03-01", "2024-03-01 00:00:01"));
  EXPECT_TRUE(Pair(strict(boolean), loose(text)).equal("1", "TRUE"));
  EXPECT_FALSE(Pair(strict(boolean), loose(integer)).equal("1", "2"));
  EXPECT_TRUE(
      Pair(strict(uuid), loose(text))
          .equal("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"));
  EXPECT_TRUE(Pair(loose(text), loose(float64)).equal("1.50", "1.5"));
}

TEST(Format, LocalTimeMeetsInstantsEvenWhenClocksChange) {
  const Pair to_local(strict(instant), strict(timestamp), "timezone:Europe/Paris");
  EXPECT_EQ(to_local.written("2024-07-01 10:00:00.25"), "2024-07-01 12:00:00.25");
  EXPECT_FALSE(to_local.equal("2024-07-01 10:00:00", "2024-07-01 10:00:00"));
  for (const char* repeated : {"2024-10-27 00:30:00", "2024-10-27 01:30:00"}) {
    EXPECT_TRUE(to_local.equal(repeated, "2024-10-27 02:30:00"));
  }
  const Pair to_utc(loose(text), strict(instant), "timezone:Europe/Paris");
  EXPECT_EQ(to_utc.written("2024-01-01 00:30:00"), "2023-12-31 23:30:00");
  EXPECT_TRUE(to_utc.equal("2024-03-31 02:30:00", to_utc.written("2024-03-31 02:30:00")));
}

TEST(Format, SpacesAndEmptinessCountUnlessAllowed) {
  EXPECT_TRUE(Pair(strict(padded_text), loose(text)).equal("a", "a  "));
  EXPECT_TRUE(Pair(strict(text), strict(padded_text)).equal("a ", "a"));
  EXPECT_FALSE(Pair(strict(text), loose(text)).equal("a", "a "));
  EXPECT_FALSE(Pair(strict(text), loose(text), "trim").equal(Value(""), Value::null()));
  EXPECT_TRUE(
      Pair(strict(text), loose(text), "trim,empty-as-null").equal(Value(" "), Value::null()));
}

TEST(Format, JsonIsNormalizedOnlyBesideATypeThatRewritesIt) {
  EXPECT_FALSE(Pair(strict(json), loose(text)).equal("[1, 2]", "[1,2]"));
  const Pair pair(jsonb(), loose(text));
  EXPECT_TRUE(
      pair.equal(R"({"a": [100, {}, []], "b": {"x": null, "y": "é😀/\n"}})",
                 R"({"b":{"y":"\u00e9\ud83d\ude00\/\u000A","x":null},"a":0,"a":[1e2,{},[]]})"));
  EXPECT_FALSE(pair.equal("[1, 2]", "[2, 1]"));
  EXPECT_FALSE(pair.equal("[1]", R"(["1"])"));
  EXPECT_FALSE(pair.equal(R"(["a", "b"])", R"(["a\",\"b"])"));
  EXPECT_FALSE(pair.equal("0.1", "0.10000000000000000000001"));
  for (const char* broken : {"[1,]", "[01]", "[1.]", "[1] x", "[1", "[\"\\ud83d"}) {
    EXPECT_FALSE(pair.equal("[1]", broken)) << broken;
  }
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_TRUE(pair.equal(deep, deep));
}

TEST(Format, AMistypedValueIsNotWrittenToAStrictColumn) {
  const Pair pair(loose(binary), strict(binary));
  EXPECT_THROW(static_cast<void>(pair.written(std::string(kMistyped) + "'a'")), Error);
}

TEST(Tolerance, ReadsWhatItWritesAndRefusesTheRest) {
  const std::string all = "precision:6,scale:2,timezone:Europe/Paris,trim,empty-as-null";
  EXPECT_EQ(to_string(parse_tolerance(all)), all);
  for (const char* bad : {"", "scale", "scale:-1", "precision:0", "scale:1,scale:2", "trim:1",
                          "timezone:Mars/Base", "timezone:localtime", "timezone:", "fuzzy"}) {
    EXPECT_THROW(static_cast<void>(parse_tolerance(bad)), Error) << bad;
  }
}

TEST(Tolerance, IsRefusedWhereItWouldDoNothing) {
  EXPECT_THROW(Pair(strict(text), loose(text), "scale:2"), Error);
  EXPECT_THROW(Pair(strict(timestamp), strict(timestamp), "precision:2"), Error);
  EXPECT_THROW(Pair(strict(instant), strict(instant), "timezone:UTC"), Error);
  EXPECT_THROW(Pair(strict(integer), strict(integer), "trim"), Error);
  EXPECT_THROW(Pair(strict(uuid), strict(uuid), "empty-as-null"), Error);
}

}  // namespace
}  // namespace strait
