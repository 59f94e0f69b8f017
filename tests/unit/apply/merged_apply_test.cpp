#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include "apply/memory_trail.h"
#include "apply/random_history.h"
#include "apply/replicat.h"
#include "connectors/sqlite/target.h"
#include "params/read.h"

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
  Rows discards;
};

RuleSet parse_rules(const std::string& statements) {
  const ParameterFile file = read_parameters(
      local_file_system(), "test.prm", {.text = "REPLICAT test\nGETTRUNCATES\n" + statements});
  require_accepted(statements, file);
  return file.parameters.rules;
}

/// An error policy and a mapping for each table. Mapped values collide and break checks.
std::string random_statements(const RandomHistory& history, Dice& dice) {
  const auto one_of = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[dice.below(choices.size())]);
  };
  std::string text;
  for (const SchemaRef& schema : *history.schemas) {
    text += one_of({"", "", "HANDLECOLLISIONS\n", "INSERTMISSINGUPDATES\n", "OVERRIDEDUPS\n",
                    "NOHANDLECOLLISIONS\nNOINSERTMISSINGUPDATES\n"});
    text += one_of({"", "", "", "", "", "IGNOREDELETES\n", "UPDATEDELETES\n", "INSERTUPDATES\n",
                    "FOLLOWFILTER\n"});
    const std::string response = one_of(
        {"DISCARD", "DISCARD", "DISCARD", "IGNORE", "EXCEPTION", "TRANSDISCARD", "TRANSEXCEPTION"});
    text += "REPERROR RESET\nREPERROR (DEFAULT, " + response + ")\n";
    if (response != "TRANSEXCEPTION")
      text += one_of({"", "", "", "REPERROR (1403, IGNORE)\n", "REPERROR (1, TRANSDISCARD)\n"});
    const std::string& name = schema->name.name;
    text += "MAP " + name + ", TARGET " + (dice.one_in(6) ? "t2" : name);
    text += one_of({"", "", ", COLMAP (USEDEFAULTS, u = @COMPUTE(u \\ 7))",
                    ", COLMAP (USEDEFAULTS, a = @COMPUTE(11 - a), note = @STRUP(note))",
                    ", COLMAP (USEDEFAULTS, p = @COMPUTE(12 / p))",
                    ", COLMAP (USEDEFAULTS, b = @IF(a = 5, @COLSTAT(NULL), b))"});
    text += one_of({"", "", "", ", FILTER (a < 9)", ", FILTER (ON UPDATE, p <> 3)",
                    ", FILTER (a <> 4, RAISEERROR 9)"});
    text +=
        ", MAPEXCEPTION (TARGET failed, INSERTALLRECORDS, COLMAP (a = a, b = b, code = "
        "@GETENV('LASTERR', 'DBERRNUM')));\n"
        "GETDELETES\nNOUPDATEDELETES\nNOINSERTUPDATES\n";
  }
  return dice.one_in(2) ? "IGNORETRUNCATES\n" + text : text;
}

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
  Outcome apply(const RandomHistory& history, Dice& dice, const std::string& drift = "",
                const std::string& statements = "") {
    file_.sql(
        "BEGIN; DROP TABLE IF EXISTS failed; CREATE TABLE failed (a INTEGER, b TEXT, code "
        "INTEGER);" +
        history.target_setup + drift + "; COMMIT");
    const RuleSet rules = statements.empty() ? rules_for_plain_copy(true) : parse_rules(statements);
    const std::string discards_path = file_.path() + ".dsc";
    local_file_system().remove(discards_path);
    std::optional<DiscardFile> discards;
    Environment environment;
    target_->begin();
    target_->commit({}, Durability::deferred);
    TableStates states;
    for (const SchemaRef& schema : *history.schemas) {
      states[schema->id] = {
          .phase = TableState::Phase::live, .target = schema->name, .schema = schema};
    }
    const ReplicatOptions options{
        dice.one_in(3) ? dice.below(4000) : size_t{1} << 20, mode_,
        mode_ == ApplyMode::ordered && !statements.empty() ? 1 : UINT64_MAX};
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
            const Checkpoint checkpoint = target_->read_state().checkpoint;
            discards.emplace(local_file_system(), DiscardOptions{discards_path}, trail.trail_id(),
                             checkpoint.resume);
            replicat.emplace(
                ReplicatContext{*target_, trail, rules, environment, *discards},
                ReplicatState{checkpoint,
                              statements.empty() ? std::optional(StateBook(states)) : std::nullopt},
                options);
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
    Outcome outcome{target_->read_state().checkpoint.resume, failure, history.dump(file_)};
    if (statements.empty()) return outcome;
    for (const std::string& row : file_.sql("SELECT 'failed', * FROM failed ORDER BY rowid"))
      outcome.rows.push_back(row);
    read_discards(local_file_system(), discards_path, [&](const Discard& discard, uint64_t) {
      outcome.discards.push_back(absl::StrReplaceAll(to_line(discard), {{file_.path(), ""}}));
    });
    local_file_system().remove(discards_path);
    return outcome;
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

TEST_F(MergedApply, LeavesTheSameRowsAndDiscardsAsOneByOneApplyUnderMappingsAndErrorPolicies) {
  size_t discards = 0;
  size_t stops = 0;
  for (unsigned seed = 3 * kSeeds; seed < 5 * kSeeds; ++seed) {
    Dice dice(seed);
    RandomHistory history(model, dice);
    if (dice.one_in(2))
      history.target_setup =
          "PRAGMA ignore_check_constraints = ON;" +
          absl::StrReplaceAll(history.target_setup, {{"p INTEGER,", "p INTEGER CHECK (p <> 6),"}}) +
          "PRAGMA ignore_check_constraints = OFF;";
    const std::string drift = history.random_drift(dice) + ';' + history.random_drift(dice);
    const std::string statements = random_statements(history, dice);
    SCOPED_TRACE(::testing::Message() << "seed " << seed << '\n' << statements);
    const Outcome expected = ordered.apply(history, dice, drift, statements);
    const Outcome outcome = merged.apply(history, dice, drift, statements);
    ASSERT_EQ(outcome.error, expected.error);
    ASSERT_EQ(outcome.resume, expected.resume);
    ASSERT_EQ(outcome.rows, expected.rows);
    ASSERT_EQ(outcome.discards, expected.discards);
    discards += expected.discards.size();
    stops += expected.error.empty() ? 0 : 1;
  }
  EXPECT_GT(discards, 10 * kSeeds);
  EXPECT_LT(stops, kSeeds / 2);
}

}  // namespace
}  // namespace strait::testing
