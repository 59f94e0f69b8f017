#include "connectors/sqlite/inspector.h"

#include <gmock/gmock.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <random>
#include <thread>

#include "base/error.h"
#include "connectors/sqlite/scratch_database.h"
#include "connectors/sqlite/stored_value.h"

namespace strait::sqlite {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;
using Texts = std::vector<std::string>;

class SqliteInspector : public ::testing::Test {
 protected:
  void create(const std::string& sql) {
    file_.sql(sql);
    inspector_ = open_inspector(file_.path(), {});
  }

  static Inspector::RowSink collect(Texts& rows) {
    return [&rows](Row row, std::string_view /*version*/) {
      rows.emplace_back(row.back().is_null() ? "NULL" : row.back().bytes());
    };
  }

  /// The last column of each row.
  Texts scan(const Selection& rows, const KeyRange& range = {}) {
    Texts found;
    inspector_->scan(rows, range, false, collect(found));
    return found;
  }

  std::optional<std::string> fix(const Selection& rows, const std::vector<Value>& before,
                                 const std::vector<Value>& after) {
    inspector_->begin_repair(rows.table);
    auto refusal = inspector_->try_statements(Texts{inspector_->render(rows, {before, after})});
    EXPECT_EQ(inspector_->commit_repair(), std::nullopt);
    return refusal;
  }

  strait::testing::ScratchDatabase file_;
  std::unique_ptr<Inspector> inspector_;
};

constexpr const char* kOddValues =
    "(7), (7.0), ('7'), (x'37'), (0), (0.0), (-0.0), (0.1 + 0.2), (9e999), (1e300), (''), (x''), "
    "('a'), ('A'), ('it''s'), (CAST(x'6100ff0d0a' AS TEXT)), (-9223372036854775808), ('Infinity')";

TEST_F(SqliteInspector, DoesNotCreateAMissingFile) {
  EXPECT_THROW(static_cast<void>(open_inspector(file_.path(), {})), Error);
  EXPECT_FALSE(std::filesystem::exists(file_.path()));
}

TEST_F(SqliteInspector, FindsAndDeletesEveryValueByWhatItReadsAs) {
  create("CREATE TABLE t (v)");
  for (const char* declared : {"", "INTEGER", "REAL", "NUMERIC", "TEXT COLLATE NOCASE", "BLOB"}) {
    for (const std::optional<LogicalType> as :
         {std::optional<LogicalType>(), std::optional(LogicalType::integer),
          std::optional(LogicalType::float64), std::optional(LogicalType::text),
          std::optional(LogicalType::binary)}) {
      file_.sql(std::string("DROP TABLE t; CREATE TABLE t (v ") + declared +
                "); INSERT INTO t VALUES " + kOddValues);
      const Selection rows{inspector_->describe({"", "t"}).name, {{"v", as}}, 1};
      for (Texts left = scan(rows); !left.empty();) {
        const std::string value = left.back();
        Texts found;
        inspector_->look_up(rows, std::vector{Value(value)}, collect(found));
        EXPECT_EQ(std::ranges::count(found, value), std::ranges::count(left, value));
        file_.sql(inspector_->render(rows, {.before = std::vector{Value(value)}}));
        left.pop_back();
        ASSERT_THAT(scan(rows), ::testing::UnorderedElementsAreArray(left)) << declared << value;
        left = scan(rows);
      }
    }
  }
}

TEST_F(SqliteInspector, WritesLiteralsBackExactly) {
  create(std::string("CREATE TABLE s (v); CREATE TABLE t (v); INSERT INTO s VALUES ") + kOddValues);
  Texts values = scan({{"", "s"}, {{"v"}}});
  std::mt19937_64 bits(1);
  while (values.size() < 3000) {
    const auto real = std::bit_cast<double>(values.size() % 10 == 0 ? bits() >> 12 : bits());
    if (std::isnan(real)) continue;
    append_literal({.type = StoredValue::Type::real, .real = real}, values.emplace_back());
  }
  const Selection rows{{"", "t"}, {{"v"}}};
  std::string script = inspector_->script_preamble();
  for (const std::string& value : values) {
    script += inspector_->render(rows, {.after = std::vector{Value(value)}});
  }
  file_.sql(script + "COMMIT;");
  EXPECT_EQ(scan(rows), values);
  for (const char* text : {"1); DROP TABLE t; --", "'a' || 'b'", "X'4'", "nan", ""}) {
    EXPECT_THROW(static_cast<void>(inspector_->render(rows, {.after = std::vector{Value(text)}})),
                 Error);
  }
}

TEST_F(SqliteInspector, RangesHoldEachRowOnce) {
  create(
      "CREATE TABLE t (k INT PRIMARY KEY);"
      "INSERT INTO t VALUES (NULL), (1), (2), (2.5), (3), (4), (5), ('x'), (x'00')");
  const Selection rows{{"", "t"}, {{"k", LogicalType::integer}}, 1};
  const Texts bounds = inspector_->split(rows, 3);
  ASSERT_THAT(bounds, ElementsAre("3"));
  EXPECT_THAT(scan(rows, {.below = "3"}), UnorderedElementsAre("NULL", "1", "2", "2.5"));
  EXPECT_EQ(scan(rows, {.from = "3"}).size(), 5);
}

TEST_F(SqliteInspector, LooksUpCompositeKeysOnceAndRepairsOnlyTheExactRow) {
  create(
      "CREATE TABLE t (a TEXT COLLATE NOCASE, b INT, v UNIQUE ON CONFLICT REPLACE, "
      "PRIMARY KEY (a, b)) WITHOUT ROWID; INSERT INTO t VALUES ('a', 1, 1), ('a', 2, 2)");
  const Selection rows{{"", "t"}, {{"a"}, {"b"}, {"v"}}, 2};
  Texts found;
  inspector_->look_up(rows, std::vector{Value("'A'"), Value("1"), Value("'a'"), Value("1")},
                      collect(found));
  EXPECT_THAT(found, ElementsAre("1"));
  EXPECT_NE(fix(rows, {Value("'A'"), Value("1"), {}}, {}), std::nullopt);
  EXPECT_NE(fix(rows, {Value("'a'"), Value("1"), {}}, {{}, {}, Value("2")}), std::nullopt);
  EXPECT_EQ(fix(rows, {Value("'a'"), {}, Value("2")}, {{}, {}, Value("3")}), std::nullopt);
  EXPECT_THAT(file_.sql("SELECT v FROM t ORDER BY b"), ElementsAre("1", "3"));
  EXPECT_THAT(file_.sql("PRAGMA journal_mode"), ElementsAre("delete"));
}

TEST_F(SqliteInspector, TakesOnlyOneWholeCondition) {
  create("CREATE TABLE t (k INT); INSERT INTO t VALUES (1), (2)");
  EXPECT_THAT(scan({{"", "t"}, {{"k"}}, 1, "k > 1 -- newer"}), ElementsAre("2"));
  for (const char* predicate : {"1) OR (1", "1; DELETE FROM t", "k = ?", "1 /*", "1 LIMIT 1"}) {
    EXPECT_THROW(scan({{"", "t"}, {{"k"}}, 1, predicate}), Error) << predicate;
  }
}

TEST_F(SqliteInspector, ARepairGetsItsTurnBesideBackToBackTransactions) {
  create("PRAGMA journal_mode = WAL; CREATE TABLE t (k)");
  std::atomic<bool> started = false;
  const std::jthread busy([&](const std::stop_token& stop) {
    Database database(file_.path(), Database::IfMissing::fail, {});
    while (!stop.stop_requested()) {
      database.begin();
      started = true;
      started.notify_one();
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      database.commit(Durability::deferred);
    }
  });
  started.wait(false);
  EXPECT_EQ(fix({{"", "t"}, {{"k"}}}, {}, {Value("1")}), std::nullopt);
}

}  // namespace
}  // namespace strait::sqlite
