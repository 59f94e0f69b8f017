#include <sys/syscall.h>
#include <unistd.h>

#include "base/wait.h"
#include "connectors/sqlite/database.h"
#include "connectors/sqlite/fixture.h"

namespace {

int log_syncs = 0;

int counted_sync(int descriptor) {
  const auto file = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
  if (file.string().ends_with("-wal")) ++log_syncs;
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}

}  // namespace

// These stand in front of the C library's, so the tests see the syncs that SQLite really makes.
extern "C" int fsync(int descriptor) { return counted_sync(descriptor); }
extern "C" int fdatasync(int descriptor) { return counted_sync(descriptor); }

namespace strait::testing {
namespace {

using sqlite::Database;

class SqliteState : public SqliteFixture {
 protected:
  static std::string commit(Target& on, const Checkpoint& next,
                            Durability durability = Durability::deferred) {
    const std::string error = error_of([&] {
      on.begin();
      on.commit(next, durability);
    });
    on.rollback();
    return error;
  }

  const Checkpoint checkpoint{"trail", 3, 4096, "0/1"};
  const std::string fenced = lease_lost().what();
};

TEST_F(SqliteState, TheCheckpointAndTableStatesCommitTogether) {
  target->begin();
  target->save_table_state(UINT64_MAX, "kept");
  target->save_table_state(2, "removed");
  target->save_table_state(2, std::nullopt);
  target->commit(checkpoint, Durability::deferred);
  target->begin();
  target->save_table_state(3, "rolled back");
  target->rollback();

  const auto next = open();
  next->take_over({"pipe", "second"});
  EXPECT_EQ(next->read_state().checkpoint, checkpoint);
  EXPECT_EQ(next->read_state().tables, (std::map<TableId, std::string>{{UINT64_MAX, "kept"}}));
}

TEST_F(SqliteState, AStaleProcessCannotCommitLoadOrDefine) {
  file.sql("CREATE TABLE t (a)");
  open()->take_over({"pipe", "second"});
  EXPECT_EQ(insert(bind({LogicalType::text}), {"x"}), fenced);
  EXPECT_EQ(error_of([&] {
              const auto writer = target->bulk_writer(bind({LogicalType::text}), false);
              writer->write_rows(values({"x"}));
              writer->commit();
            }),
            fenced);
  EXPECT_EQ(error_of([&] { target->create_table(plan("u", {column("a")})); }), fenced);
  EXPECT_EQ(error_of([&] { open()->join({"pipe", "first"}); }), fenced);
  EXPECT_FALSE(target->has_rows({"", "t"}));
}

TEST_F(SqliteState, ACheckpointMovedByAnotherConnectionMustBeReadFirst) {
  const auto other = open();
  other->join({"pipe", "first"});
  EXPECT_EQ(commit(*other, checkpoint), "");
  EXPECT_EQ(commit(*target, {}), fenced);
  EXPECT_EQ(target->read_state().checkpoint, checkpoint);
  EXPECT_EQ(commit(*target, {}), "");
}

TEST_F(SqliteState, StateOfALaterReleaseIsLeftAlone) {
  file.sql("UPDATE _strait_checkpoint SET version = 99");
  EXPECT_THAT(error_of([&] { open()->take_over({"pipe", "second"}); }), HasSubstr("version 99"));
  EXPECT_EQ(file.sql("SELECT owner FROM _strait_checkpoint"), Rows{"first"});
}

TEST_F(SqliteState, TheTablesGoWithTheLastPipeline) {
  open()->take_over({"other", "second"});
  open()->forget("other");
  EXPECT_EQ(commit(*target, checkpoint), "");
  open()->forget("pipe");
  EXPECT_THAT(file.sql("SELECT name FROM sqlite_schema"), IsEmpty());
  EXPECT_EQ(commit(*target, checkpoint), fenced);
}

TEST_F(SqliteState, OnlyADurableCommitSyncsTheLog) {
  log_syncs = 0;
  EXPECT_EQ(commit(*target, checkpoint, Durability::deferred), "");
  EXPECT_EQ(log_syncs, 0);
  EXPECT_EQ(commit(*target, checkpoint, Durability::durable), "");
  EXPECT_EQ(log_syncs, 1);
}

TEST_F(SqliteState, ARemovedFileIsNeverCalledDurable) {
  std::filesystem::remove(file.path());
  EXPECT_THAT(commit(*target, checkpoint, Durability::durable), HasSubstr("removed or replaced"));
}

TEST_F(SqliteState, AReaderAndTheWriterDoNotBlockEachOther) {
  EXPECT_EQ(file.sql("BEGIN; SELECT resume FROM _strait_checkpoint"), Rows{""});
  EXPECT_EQ(commit(*target, checkpoint, Durability::durable), "");
  target->begin();
  EXPECT_EQ(file.sql("COMMIT; SELECT resume FROM _strait_checkpoint"), Rows{"0/1"});
}

TEST_F(SqliteState, AnotherWritersLockIsAPassingFault) {
  file.sql("BEGIN IMMEDIATE");
  Database database(file.path(), Database::IfMissing::fail, {}, std::chrono::milliseconds(10));
  EXPECT_THAT([&] { database.begin(); },
              ::testing::Throws<Error>(::testing::Property(&Error::is_transient, true)));
  file.sql("COMMIT");
  EXPECT_NO_THROW(database.begin());
}

TEST_F(SqliteState, AStopEndsLockWaitsAndLongStatements) {
  Database database(file.path(), Database::IfMissing::fail, stop.get_token(),
                    std::chrono::hours(1));
  file.sql("BEGIN IMMEDIATE");
  stop.request_stop();
  EXPECT_THROW(database.execute("BEGIN IMMEDIATE"), Stopped);
  EXPECT_THROW(database.execute("WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) "
                                "SELECT count(*) FROM n"),
               Stopped);
}

TEST_F(SqliteState, AFullDiskHasItsOwnRemedy) {
  Database database(file.path(), Database::IfMissing::fail, {});
  EXPECT_THAT(
      error_of([&] {
        database.execute("PRAGMA max_page_count = 8; CREATE TABLE t AS SELECT zeroblob(100000)");
      }),
      HasSubstr("free space"));
}

}  // namespace
}  // namespace strait::testing
