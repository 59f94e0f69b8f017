#include <fstream>

#include "connectors/sqlite/connector.h"
#include "connectors/sqlite/fixture.h"

namespace strait::testing {
namespace {

using IndexKind = IndexDefinition::Kind;
using Severity = Finding::Severity;

std::string normalized(const std::string& url) {
  return Registry({sqlite::connector()}).resolve(url).text;
}

std::string findings(const std::string& path, const std::vector<TablePlan>& plans = {},
                     Severity severity = Severity::problem) {
  std::string messages;
  for (const Finding& finding : sqlite::open_target(path, {})->check(plans)) {
    if (finding.severity == severity) messages += finding.message + '\n';
  }
  return messages;
}

TEST(SqliteUrl, NormalizingGivesAnAbsoluteFormThatStays) {
  const std::string here = "sqlite://" + std::filesystem::current_path().string();
  EXPECT_EQ(normalized("sqlite:app.db"), here + "/app.db");
  EXPECT_EQ(normalized("sqlite:./a%3Fb%25c @:.db"), here + "/a%3Fb%25c @:.db");
  EXPECT_EQ(normalized(here + "/a%3Fb%25c @:.db"), here + "/a%3Fb%25c @:.db");
}

TEST(SqliteUrl, WhatNamesNoFileIsRefused) {
  for (const char* url : {"sqlite:", "sqlite://", "sqlite::memory:", "sqlite:///:memory:",
                          "sqlite:a.db?mode=ro", "sqlite://a.db", "sqlite:dir/", "sqlite:a%"}) {
    EXPECT_THROW(normalized(url), Error) << url;
  }
}

TEST(SqliteCheck, ReadingTheCatalogCreatesAndChangesNothing) {
  ScratchDatabase file;
  const auto target = sqlite::open_target(file.path(), {});
  EXPECT_EQ(findings(file.path(), {plan("t", {column("a")})}), "");
  EXPECT_FALSE(target->describe({"", "t"}));
  EXPECT_FALSE(target->has_rows({"", "t"}));
  target->forget("pipe");
  EXPECT_TRUE(std::filesystem::is_empty(file.directory()));

  file.sql("CREATE TABLE t (a); INSERT INTO t VALUES (1)");
  EXPECT_EQ(findings(file.path(), {plan("t", {column("a")})}), "");
  EXPECT_TRUE(target->has_rows({"", "T"}));
  EXPECT_EQ(file.sql("SELECT name FROM sqlite_schema; PRAGMA journal_mode"), (Rows{"t", "delete"}));
}

TEST(SqliteCheck, AnUnusableFileIsAProblem) {
  ScratchDatabase file;
  EXPECT_THAT(findings(file.directory() + "/no/app.db"), HasSubstr("does not exist"));
  EXPECT_THAT(findings(file.directory()), HasSubstr("not a regular file"));
  std::ofstream(file.directory() + "/notes") << std::string(200, 'x');
  EXPECT_THAT(findings(file.directory() + "/notes"), HasSubstr("not a database"));
  file.sql("PRAGMA encoding = 'UTF-16'; CREATE TABLE t (a)");
  EXPECT_THAT(findings(file.path()), HasSubstr("UTF-16"));
}

TEST(SqliteCheck, NamesThatSqliteCannotTakeAreProblems) {
  ScratchDatabase file;
  file.sql("CREATE VIEW v AS SELECT 1; CREATE VIRTUAL TABLE f USING fts5(a)");
  const auto named = [](const char* name) { return plan(name, {column("a")}); };
  EXPECT_THAT(findings(file.path(), {named("V")}), HasSubstr("view V"));
  EXPECT_THAT(findings(file.path(), {named("f")}), HasSubstr("virtual table f"));
  EXPECT_THAT(findings(file.path(), {named("SQLite_x")}), HasSubstr("reserved"));
  EXPECT_THAT(findings(file.path(), {named("t"), named("T")}), HasSubstr("both be t"));
  EXPECT_THAT(findings(file.path(), {plan("t", {column("a"), column("A")})}), HasSubstr("a and A"));
  EXPECT_THAT(findings(file.path(), {plan("t", {})}), HasSubstr("0 columns"));
}

TEST(SqliteCheck, WhatCannotBeCreatedMattersOnlyForAMissingTable) {
  ScratchDatabase file;
  TablePlan table = plan("t", {column("a")}, {{.name = "partial"}});
  table.definition.generated_columns = {"total"};
  EXPECT_THAT(findings(file.path(), {table}), HasSubstr("generated columns (total)"));
  EXPECT_THAT(findings(file.path(), {table}, Severity::warning), HasSubstr("index partial"));
  file.sql("CREATE TABLE t (a)");
  EXPECT_THAT(sqlite::open_target(file.path(), {})->check({&table, 1}), IsEmpty());
}

class SqliteCatalog : public SqliteFixture {
 protected:
  TargetTable described(const std::string& definition) {
    file.sql("DROP TABLE IF EXISTS t; CREATE TABLE t " + definition);
    return target->describe({"", "t"}).value();
  }

  /// The one-letter names of the columns that have `flag`.
  static std::string with(const TargetTable& table, bool TargetColumn::*flag) {
    std::string names;
    for (const TargetColumn& column : table.columns) names += column.*flag ? column.name : "";
    return names;
  }
};

TEST_F(SqliteCatalog, ColumnsAreDescribedAsSqliteTreatsThem) {
  const TargetTable table = described(
      "(a INTEGER PRIMARY KEY, b TEXT COLLATE NOCASE UNIQUE, c NUMERIC NOT NULL DEFAULT 1,"
      " d TEXT AS (b), e BLOB)");
  EXPECT_EQ(with(table, &TargetColumn::exact_equality), "ade");
  EXPECT_EQ(with(table, &TargetColumn::constrained), "ab");
  EXPECT_EQ(with(table, &TargetColumn::nullable), "bde");
  EXPECT_EQ(with(table, &TargetColumn::has_default), "ac");
  EXPECT_EQ(with(table, &TargetColumn::generated), "d");
  EXPECT_THAT(table.unique_keys, ::testing::UnorderedElementsAre(Rows{"a"}, Rows{"b"}));
}

TEST_F(SqliteCatalog, UnusualUniqueIndexesConstrainButAreNoKeys) {
  for (const std::string index : {"(a) WHERE b > 0", "(lower(a) || b)", "(a COLLATE BINARY, b)"}) {
    const TargetTable table =
        described("(a TEXT COLLATE NOCASE, b INT); CREATE UNIQUE INDEX i ON t " + index);
    EXPECT_EQ(with(table, &TargetColumn::constrained), "ab") << index;
    EXPECT_THAT(table.unique_keys, IsEmpty()) << index;
  }
}

TEST_F(SqliteCatalog, IndexesAreBuiltOnceUnderNamesOfTheirOwn) {
  const std::vector columns = {column("id", LogicalType::integer), column("x\"y")};
  const std::vector plans = {plan("a", columns,
                                  {{"pk", IndexKind::primary_key, {"id"}},
                                   {"b_c", IndexKind::unique, {"x\"y"}},
                                   {"special", IndexKind::unique, {}}}),
                             plan("a_b", columns,
                                  {{"pk", IndexKind::primary_key, {"id"}, true},
                                   {"c", IndexKind::unique, {"x\"y"}, true}})};
  for (int attempt = 0; attempt < 2; ++attempt) {
    for (const TablePlan& table : plans) {
      target->create_table(table);
      target->build_indexes(table);
    }
  }
  EXPECT_EQ(file.sql("SELECT sql FROM sqlite_schema WHERE type = 'index'"),
            (Rows{R"(CREATE UNIQUE INDEX "_strait_a_b_c" ON "a" ("x""y"))",
                  R"(CREATE INDEX "_strait_a_b_pk" ON "a_b" ("id"))",
                  R"(CREATE INDEX "_strait_a_b_c_2" ON "a_b" ("x""y"))"}));
  EXPECT_EQ(target->describe({"", "a"})->unique_keys.size(), 2);
  EXPECT_THAT(target->describe({"", "a_b"})->unique_keys, IsEmpty());
}

}  // namespace
}  // namespace strait::testing
