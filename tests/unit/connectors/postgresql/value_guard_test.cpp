#include <gtest/gtest.h>

#include "connectors/postgresql/target/fit.h"

namespace strait::postgresql {
namespace {

using namespace std::string_view_literals;

const ColumnType kAnyText{LogicalType::text, "text"};
const ColumnType kAnyDecimal{LogicalType::decimal, "numeric"};

bool takes(const ColumnType& source, const ColumnType& target, std::string_view value) {
  return ValueGuard(source, target).objection(value) == nullptr;
}

TEST(ValueGuard, CountsCharactersNotBytes) {
  const ColumnType three{LogicalType::text, "character varying(3)", 3};
  EXPECT_TRUE(takes(kAnyText, three, "é😀c"));
  EXPECT_FALSE(takes(kAnyText, three, "é😀c "));
  EXPECT_FALSE(takes(kAnyText, three, "a\0b"sv));
}

TEST(ValueGuard, LetsOnlyZerosFallOffADecimal) {
  const auto scaled = [](int scale) { return ColumnType{LogicalType::decimal, "", 9, scale}; };
  EXPECT_TRUE(takes(kAnyDecimal, scaled(2), "-1.2500"));
  EXPECT_TRUE(takes(kAnyDecimal, scaled(2), "125"));
  EXPECT_TRUE(takes(kAnyDecimal, scaled(2), "NaN"));
  EXPECT_FALSE(takes(kAnyDecimal, scaled(2), "-1.2501"));
  EXPECT_FALSE(takes(kAnyDecimal, scaled(0), "1.5"));
  EXPECT_TRUE(takes(kAnyDecimal, scaled(-2), "-1200.0"));
  EXPECT_TRUE(takes(kAnyDecimal, scaled(-2), "0"));
  EXPECT_FALSE(takes(kAnyDecimal, scaled(-2), "1210"));
  EXPECT_FALSE(takes(kAnyDecimal, scaled(-2), "5"));
  EXPECT_FALSE(takes({LogicalType::integer, "integer", 32}, scaled(-2), "-50"));
}

TEST(ValueGuard, KeepsFractionsOfASecond) {
  const ColumnType micros{LogicalType::timestamp, "", {}, 6};
  const ColumnType millis{LogicalType::timestamp, "", {}, 3};
  EXPECT_TRUE(takes(micros, millis, "0044-03-15 23:59:59.999 BC"));
  EXPECT_TRUE(takes(micros, millis, "infinity"));
  EXPECT_FALSE(takes(micros, millis, "2024-02-29 23:59:59.9996"));
}

TEST(ValueGuard, KnowsTheEndsOfEachIntegerType) {
  const auto integer = [](int bits) { return ColumnType{LogicalType::integer, "", bits}; };
  EXPECT_TRUE(takes(integer(64), integer(16), "-32768"));
  EXPECT_FALSE(takes(integer(64), integer(16), "-32769"));
  EXPECT_TRUE(takes(integer(64), integer(32), "2147483647"));
  EXPECT_FALSE(takes(integer(64), integer(32), "2147483648"));
  EXPECT_TRUE(takes(kAnyDecimal, integer(64), "-9223372036854775808"));
  EXPECT_FALSE(takes(kAnyDecimal, integer(64), "9223372036854775808"));
  EXPECT_FALSE(takes(kAnyDecimal, integer(64), "NaN"));
}

}  // namespace
}  // namespace strait::postgresql
