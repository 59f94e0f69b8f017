#include <gtest/gtest.h>

#include "apply/memory_trail.h"
#include "apply/random_history.h"
#include "apply/replicat.h"
#include "connectors/sqlite/target.h"

namespace strait::testing {
namespace {

constexpr unsigned kSeeds = 120;

sqlite3* last_opened = nullptr;

/// SQLite calls this for each new connection, which lets a test count the rows that Strait writes.
int remember_connection(sqlite3* connection, char** /*error*/, const void* /*api*/) {
  last_opened = connection;
  return SQLITE_OK;
}

/// How an apply ended.
struct Outcome {
  Position resume;
  std::string error;
  Rows rows;
};

/// A SQLite target that takes one history after another in one mode.
class Replica {
 public:
  explicit Replica(ApplyMode mode) : mode_(mode) {
    const auto hook = reinterpret_cast<void (*)()>(remember_connection);
    sqlite3_auto_extension(hook);
    target_->take_over({"pipe", "owner"});
    sqlite3_cancel_auto_extension(hook);
    connection_ = last_opened;
  }

  /// Without `drift`, also checks after each commit that the rows are as the model then had them.
  Outcome apply(const RandomHistory& history, Dice& dice, const std::string& drift = "") {
    file_.sql("BEGIN;" + history.target_setup + drift + "; COMMIT");
    target_->begin();
    target_->commit({}, Durability::deferred);
    TableStates states;
    for (const SchemaRef& schema : *history.schemas) {
      states[schema->id] = {
          .phase = TableState::Phase::live, .target = schema->name, .schema = schema};
    }
    const ReplicatOptions options{dice.one_in(3) ? dice.below(4000) : size_t{1} << 20, mode_};
    const size_t chunks_per_batch = 1 + dice.below(6);

    MemoryTrail trail;
    std::optional<Replicat> replicat;
    std::string failure;
    try {
      for (const Chunk& chunk : history.chunks) {
        trail.add(chunk);
        if (!chunk.ends_between_transactions()) continue;
        if (&chunk != &history.chunks.back() && !dice.one_in(chunks_per_batch)) continue;
        do {
          if (!replicat || dice.one_in(8)) {  // A restart.
            replicat.emplace(*target_, trail, target_->read_state().checkpoint, states, options);
          }
          if (drift.empty()) {
            const Position& resume = replicat->checkpoint().resume;
            EXPECT_EQ(history.dump(file_), history.states.at(resume)) << "at " << resume;
          }
        } while (!::testing::Test::HasFailure() && apply_batch(*replicat));
      }
    } catch (const Error& error) {
      failure = error.cause();
    }
    return {target_->read_state().checkpoint.resume, failure, history.dump(file_)};
  }

  /// Rows written for each change, in the batches that needed no replay.
  [[nodiscard]] double writes_per_change() const {
    return static_cast<double>(writes_) / static_cast<double>(changes_);
  }

  size_t batches = 0;
  size_t replays = 0;

 private:
  bool apply_batch(Replicat& replicat) {
    const int64_t written_before = sqlite3_total_changes64(connection_);
    const std::optional<AppliedBatch> batch = replicat.apply_next();
    if (!batch) return false;
    ++batches;
    if (batch->replayed) {
      ++replays;
    } else {
      changes_ += batch->changes;
      writes_ += sqlite3_total_changes64(connection_) - written_before - 1;  // Less the checkpoint.
    }
    return true;
  }

  ApplyMode mode_;
  ScratchDatabase file_;
  std::unique_ptr<Target> target_ = sqlite::open_target(file_.path(), {});
  sqlite3* connection_ = nullptr;
  uint64_t changes_ = 0;
  int64_t writes_ = 0;
};

class MergedApply : public ::testing::Test {
 protected:
  ScratchDatabase model;
  Replica merged{ApplyMode::merged};
  Replica ordered{ApplyMode::ordered};
};

TEST_F(MergedApply, LeavesTheSameRowsAsOrderedApplyAndAsPlainSql) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    Dice dice(seed);
    const RandomHistory history(model, dice);
    for (Replica* replica : {&ordered, &merged}) {
      SCOPED_TRACE(replica == &merged ? "merged" : "ordered");
      const Outcome outcome = replica->apply(history, dice);
      ASSERT_EQ(outcome.error, "");
      ASSERT_EQ(outcome.resume, history.states.rbegin()->first);
      ASSERT_EQ(outcome.rows, history.dump(model));
    }
  }
  // A planner that never merged, or always fell back to source order, would pass the above.
  EXPECT_LT(merged.writes_per_change(), 0.85 * ordered.writes_per_change());
  EXPECT_LT(merged.replays, merged.batches / 20);
  EXPECT_GT(merged.replays, 0);
  EXPECT_EQ(ordered.replays, 0);
}

TEST_F(MergedApply, StopsAtTheSameTransactionAsOrderedApplyWhenTheTargetHasDrifted) {
  size_t stops = 0;
  for (unsigned seed = kSeeds; seed < 3 * kSeeds; ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    Dice dice(seed);
    const RandomHistory history(model, dice);
    const std::string drift = history.random_drift(dice);
    const Outcome expected = ordered.apply(history, dice, drift);
    const Outcome outcome = merged.apply(history, dice, drift);
    ASSERT_EQ(outcome.error, expected.error) << drift;
    ASSERT_EQ(outcome.resume, expected.resume) << drift;
    ASSERT_EQ(outcome.rows, expected.rows) << drift;
    stops += expected.error.empty() ? 0 : 1;
  }
  EXPECT_GT(stops, kSeeds / 4);
}

}  // namespace
}  // namespace strait::testing
