#include <random>

#include "connectors/sqlite/fixture.h"

namespace strait::testing {
namespace {

using enum LogicalType;
using Kind = RowSet::Kind;

class SqliteValues : public SqliteFixture {
 protected:
  /// What a column of this declared type stores, as an SQL literal, or "refused".
  std::string stored(const std::string& declared, LogicalType type, const char* value,
                     const std::string& options = "") {
    file.sql("DROP TABLE IF EXISTS t; CREATE TABLE t (c " + declared + ") " + options);
    if (!insert(bind({type}), {value}).empty()) return "refused";
    return file.sql("SELECT quote(c) FROM t").at(0);
  }
};

TEST_F(SqliteValues, CreatedColumnsChangeNoValue) {
  const std::vector types = {boolean, integer, decimal, float32, float64, float64, text, binary};
  std::vector<Column> columns;
  columns.reserve(types.size());
  for (const LogicalType type : types) {
    columns.push_back(column(std::string(1, static_cast<char>('a' + columns.size())), type));
  }
  target->create_table(plan("t", columns));
  const TableBinding binding = bind(types);
  for (size_t i = 0; i < types.size(); ++i) {
    EXPECT_EQ(target->fit(columns[i].type, binding.target.columns[i]), Fit::mirror);
  }
  EXPECT_EQ(
      insert(binding, {"1", "-9223372036854775808", "12.50", "0.1", "NaN", "-Infinity", "007", ""}),
      "");
  EXPECT_EQ(file.sql("SELECT quote(a), quote(b), quote(c), d = 0.1, quote(e), f = -9e999, "
                     "quote(g), quote(h) FROM t"),
            Rows{"1|-9223372036854775808|'12.50'|1|'NaN'|1|'007'|X''"});
}

TEST_F(SqliteValues, NegativeZeroKeepsItsSignAndIsMatchedApartFromZero) {
  target->create_table(plan("t", {column("c", float64)}));
  const TableBinding binding = bind({float64});
  for (const char* value : {"-0", "0", "5e-324"}) EXPECT_EQ(insert(binding, {value}), "");
  EXPECT_EQ(change(binding, Kind::remove, {"0"}), "");
  EXPECT_EQ(file.sql("SELECT atan2(c, -1) < 0, c > 0 FROM t"), (Rows{"1|0", "0|1"}));
}

TEST_F(SqliteValues, EmptyViewsAndNulBytesAreStoredWhole) {
  file.sql("CREATE TABLE t (a TEXT, b BLOB)");
  const Value empty{std::string_view()};
  const Value with_nul{std::string_view("a\0b", 3)};
  const auto writer = target->bulk_writer(bind({text, binary}), false);
  writer->write_rows(std::vector{empty, empty, with_nul, with_nul});
  writer->commit();
  EXPECT_EQ(file.sql("SELECT typeof(a), hex(a), quote(b) FROM t"),
            (Rows{"text||X''", "text|610062|X'610062'"}));
}

TEST_F(SqliteValues, ExistingColumnsTakeOnlyWhatTheyKeep) {
  EXPECT_EQ(stored("INTEGER", text, "007"), "refused");
  EXPECT_EQ(stored("INTEGER", text, "7"), "7");
  EXPECT_EQ(stored("INTEGER", text, "abc"), "'abc'");
  EXPECT_EQ(stored("INTEGER", integer, "9223372036854775808"), "refused");
  EXPECT_EQ(stored("INTEGER", decimal, "1.0"), "refused");
  EXPECT_EQ(stored("NUMERIC(10,2)", decimal, "12.50"), "12.5");
  EXPECT_EQ(stored("NUMERIC", decimal, "9007199254740993.00"), "9007199254740993");
  EXPECT_EQ(stored("NUMERIC", decimal, "0.1234567890123456789"), "refused");
  EXPECT_EQ(stored("NUMERIC", decimal, "NaN"), "'NaN'");
  EXPECT_EQ(stored("REAL", decimal, "100"), "100.0");
  EXPECT_EQ(stored("REAL", integer, "9007199254740993"), "refused");
  EXPECT_EQ(stored("REAL", float64, "-0"), "refused");
  EXPECT_EQ(stored("REAL", float64, "NaN"), "'NaN'");
  EXPECT_EQ(stored("VARCHAR(3)", float64, "0.30000000000000004"), "'0.30000000000000004'");
  EXPECT_EQ(stored("DATE", date, "2024-02-29"), "'2024-02-29'");
  EXPECT_EQ(stored("JSON", json, "1.0"), "refused");
  EXPECT_EQ(stored("JSON", json, "1.5"), "1.5");
  EXPECT_EQ(stored("ANY", text, "007"), "refused");
  EXPECT_EQ(stored("ANY", text, "007", "STRICT"), "'007'");
  EXPECT_EQ(stored("INTEGER", text, "abc", "STRICT"), "refused");
  EXPECT_EQ(stored("INTEGER PRIMARY KEY", integer, nullptr), "refused");
}

TEST_F(SqliteValues, RandomTextReadsBackTheSameOrIsRefused) {
  std::mt19937 random(1);
  for (const std::string declared : {"INTEGER", "NUMERIC", "REAL"}) {
    file.sql("DROP TABLE IF EXISTS t; CREATE TABLE t (c " + declared + ")");
    const auto writer = target->table_writer(bind({text}));
    Rows accepted;
    target->begin();
    for (int i = 0; i < 3000; ++i) {
      std::string characters(random() % 6, ' ');
      for (char& character : characters) character = "00159..eE+- \tx"[random() % 14];
      const Value value(characters);
      const RowChange row{.after = &value};
      const ColumnIndex first = 0;
      if (error_of([&] { writer->write({Kind::insert, {&first, 1}, {&row, 1}}); }).empty()) {
        accepted.push_back(characters);
      }
    }
    target->commit({}, Durability::deferred);
    EXPECT_GT(accepted.size(), 2000);
    EXPECT_EQ(file.sql("SELECT c FROM t ORDER BY rowid"), accepted) << declared;
  }
}

using SqliteWriter = SqliteFixture;

TEST_F(SqliteWriter, KeylessChangesTouchExactlyOneExactRow) {
  file.sql(
      "CREATE TABLE t (rowid TEXT COLLATE NOCASE, b TEXT COLLATE RTRIM);"
      "INSERT INTO t VALUES ('A', NULL), ('a', NULL), ('a', NULL), ('a', 'x '), ('a', 'x')");
  const TableBinding binding = bind({text, text});
  EXPECT_EQ(change(binding, Kind::remove, {"a", nullptr}), "");
  EXPECT_EQ(change(binding, Kind::update, {"a", "x"}, {"b", "y"}), "");
  EXPECT_THAT(change(binding, Kind::remove, {"B", "y"}), HasSubstr("missing"));
  EXPECT_EQ(file.sql("SELECT * FROM t"), (Rows{"A|NULL", "a|NULL", "a|x ", "b|y"}));
}

TEST_F(SqliteWriter, KeylessChangesWorkWithoutARowid) {
  file.sql(
      "CREATE TABLE t (a TEXT, k TEXT COLLATE NOCASE, n INT, PRIMARY KEY (k COLLATE BINARY, n))"
      "WITHOUT ROWID; INSERT INTO t VALUES ('x', 'k', 1), ('x', 'K', 1)");
  EXPECT_EQ(change(bind({text}), Kind::remove, {"x"}), "");
  EXPECT_EQ(file.sql("SELECT count(*) FROM t"), Rows{"1"});
}

TEST_F(SqliteWriter, KeylessChangesWorkWithSixteenHundredColumns) {
  std::vector<Column> columns;
  columns.reserve(1600);
  for (int i = 0; i < 1600; ++i) columns.push_back(column("c" + std::to_string(i), float64));
  target->create_table(plan("t", columns));
  const TableBinding binding = bind(std::vector(1600, float64));
  const Texts ones(1600, "1");
  EXPECT_EQ(insert(binding, ones) + insert(binding, ones) + insert(binding, ones), "");
  EXPECT_EQ(change(binding, Kind::update, ones, Texts(1600, "2")), "");
  EXPECT_EQ(change(binding, Kind::remove, ones), "");
  EXPECT_EQ(file.sql("SELECT c1599 FROM t ORDER BY 1"), (Rows{"1.0", "2.0"}));
}

TEST_F(SqliteWriter, MissingAndUnexpectedRowsAreDrift) {
  file.sql("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)");
  const TableBinding binding = bind({integer}, {0});
  EXPECT_THAT(change(binding, Kind::update, {"2"}, {"3"}), HasSubstr("missing"));
  EXPECT_THAT(change(binding, Kind::update, {"2"}, {}), HasSubstr("missing"));
  EXPECT_THAT(change(binding, Kind::remove, {"2"}), HasSubstr("missing"));
  EXPECT_THAT(change(binding, Kind::expect_absent, {"1"}), HasSubstr("did not have"));
  EXPECT_EQ(change(binding, Kind::expect_absent, {"2"}), "");
  EXPECT_EQ(change(binding, Kind::update, {"1"}, {}), "");
}

TEST_F(SqliteWriter, ConflictClausesCannotHideAClash) {
  file.sql(
      "CREATE TABLE t (id INTEGER PRIMARY KEY ON CONFLICT IGNORE, u TEXT UNIQUE ON CONFLICT "
      "REPLACE); INSERT INTO t VALUES (1, 'a'), (2, 'b')");
  const TableBinding binding = bind({integer, text}, {0});
  EXPECT_THAT(insert(binding, {"1", "c"}), HasSubstr("UNIQUE constraint failed: t.id"));
  EXPECT_THAT(change(binding, Kind::update, {"1", "a"}, {"1", "b"}), HasSubstr("t.u"));
  EXPECT_EQ(file.sql("SELECT * FROM t"), (Rows{"1|a", "2|b"}));
}

TEST_F(SqliteWriter, TriggersAndCascadesDoNotRun) {
  file.sql(
      "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1), (2);"
      "CREATE TABLE child (id REFERENCES t ON DELETE CASCADE); INSERT INTO child VALUES (1), (2);"
      "CREATE TRIGGER echo AFTER DELETE ON t BEGIN INSERT INTO child VALUES (9); END");
  EXPECT_EQ(change(bind({integer}, {0}), Kind::remove, {"1"}), "");
  target->begin();
  target->truncate(std::vector<TableName>{{"", "t"}});
  target->commit({}, Durability::deferred);
  EXPECT_EQ(file.sql("SELECT * FROM t; SELECT * FROM child"), (Rows{"1", "2"}));
}

TEST_F(SqliteWriter, MoreColumnSetsThanTheCacheHoldsAreAllWritten) {
  file.sql("CREATE TABLE t (a INT, b INT, c INT, d INT, e INT, f INT)");
  const auto writer = target->table_writer(bind(std::vector(6, integer)));
  const std::vector<Value> row = values({"1", "2", "4", "8", "16", "32"});
  const RowChange inserted{.after = row.data()};
  Rows sums;
  target->begin();
  for (int i = 0; i < 128; ++i) {
    std::vector<ColumnIndex> columns;
    for (ColumnIndex bit = 0; bit < 6; ++bit) {
      if ((i >> bit & 1) != 0) columns.push_back(bit);
    }
    writer->write({Kind::insert, columns, {&inserted, 1}});
    sums.push_back(std::to_string(i % 64));
  }
  target->commit({}, Durability::deferred);
  EXPECT_EQ(file.sql("SELECT ifnull(a, 0) + ifnull(b, 0) + ifnull(c, 0) + ifnull(d, 0) + "
                     "ifnull(e, 0) + ifnull(f, 0) FROM t"),
            sums);
}

}  // namespace
}  // namespace strait::testing
