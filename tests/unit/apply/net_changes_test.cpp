#include "apply/net_changes.h"

#include <gtest/gtest.h>

#include <array>
#include <deque>

#include "apply/table_strategy.h"

namespace strait {
namespace {

using Writes = std::vector<std::string>;

/// Table (id, u, note) with the key id, where u is unique too.
TableBinding example_binding() {
  TableSchema schema{.key = {0}};
  TableBinding binding{.target_index = {0, 1, 2}, .match = {0}, .match_is_unique = true};
  for (const std::string name : {"id", "u", "note"}) {
    schema.columns.push_back({.name = name, .type = {LogicalType::text}});
    binding.target.columns.push_back({.name = name, .constrained = name != "note"});
  }
  binding.source = std::make_shared<TableSchema>(schema);
  return binding;
}

class Merging : public ::testing::Test, private TableWriter {
 protected:
  /// A null pointer stands for an absent column.
  Value* row(const char* id, const char* u = nullptr, const char* note = nullptr) {
    const auto value = [](const char* text) { return text != nullptr ? Value(text) : Value(); };
    return rows_.emplace_back(std::array{value(id), value(u), value(note)}).data();
  }

  void insert(Value* after) { EXPECT_TRUE(net.insert(after)); }
  void update(const char* id, Value* after) { EXPECT_TRUE(net.update(row(id), after)); }
  void remove(const char* id) { EXPECT_TRUE(net.remove(row(id))); }

  /// Each row written: its kind, the key that finds it, and the columns that it sets.
  Writes writes() {
    net.write(*this, reordering);
    return std::exchange(writes_, {});
  }

  TableBinding binding = example_binding();
  Arena arena;
  NetChanges net{binding, arena};
  Reordering reordering;

 private:
  void lock(std::span<const RowChange> /*rows*/, std::span<const ColumnIndex> /*wanted*/,
            const std::function<void(Row)>& /*sink*/) override {
    ADD_FAILURE() << "merging locks nothing";
  }
  void find(const RowSearch& /*search*/, const std::function<void(Row)>& /*sink*/) override {
    ADD_FAILURE() << "merging reads nothing";
  }

  void write(const RowSet& set) override {
    constexpr std::array kKinds = {"insert", "update", "remove", "absent"};
    for (const RowChange& change : set.rows) {
      std::string& text = writes_.emplace_back(kKinds.at(static_cast<size_t>(set.kind)));
      if (change.before != nullptr) text.append(" ").append(change.before[0].bytes());
      for (const ColumnIndex i : set.columns) {
        text.append(" " + binding.target_column(i).name + "=").append(change.after[i].bytes());
      }
    }
  }

  std::deque<std::array<Value, 3>> rows_;
  Writes writes_;
};

TEST_F(Merging, AnInsertAbsorbsLaterUpdatesAndKeepsWhatTheyLeaveOut) {
  insert(row("1", "a", "big"));
  update("1", row("1", "b"));
  update("1", row("9"));
  EXPECT_EQ(writes(), (Writes{"absent 1", "insert id=9 u=b note=big"}));
}

TEST_F(Merging, UpdatesWriteOnlyTheColumnsThatSomeUpdateSent) {
  update("1", row("1", nullptr, "x"));
  update("1", row("1", nullptr, "y"));
  EXPECT_EQ(writes(), Writes{"update 1 note=y"});
}

TEST_F(Merging, AnUpdateAndARemoveRemoveTheOriginalKey) {
  update("1", row("2"));
  remove("2");
  EXPECT_EQ(writes(), (Writes{"absent 2", "remove 1"}));
}

TEST_F(Merging, ARemoveAndAnInsertStayApartSoThatTheRowIsNew) {
  remove("1");
  insert(row("1", "a", "x"));
  EXPECT_EQ(writes(), (Writes{"remove 1", "insert id=1 u=a note=x"}));
}

TEST_F(Merging, AnInsertAndARemoveStillCheckThatTheKeyWasFree) {
  insert(row("1", "a", "x"));
  remove("1");
  EXPECT_EQ(writes(), Writes{"absent 1"});
}

TEST_F(Merging, ARowIsMovedOnceThroughAChainOfKeys) {
  update("1", row("2"));
  update("2", row("3"));
  insert(row("1", "a", "x"));
  EXPECT_EQ(writes(), (Writes{"absent 2", "update 1 id=3", "insert id=1 u=a note=x"}));
}

TEST_F(Merging, ARowIsWrittenBeforeAnotherTakesItsKey) {
  update("1", row("9"));
  update("2", row("1"));
  EXPECT_FALSE(net.update(row("9"), row("2")));
  EXPECT_EQ(writes(), (Writes{"update 1 id=9", "update 2 id=1"}));
}

TEST_F(Merging, AUniqueValueIsFreedBeforeItIsTaken) {
  update("1", row("1", "a", "x"));
  update("2", row("2", "c"));
  update("1", row("1", "b"));
  update("2", row("2", "c", "y"));
  EXPECT_EQ(writes(), (Writes{"update 2 u=c note=y", "update 1 u=b note=x"}));
}

TEST_F(Merging, AChangeThatContradictsEarlierOnesIsDeclinedAndLeavesNoTrace) {
  insert(row("1", "a", "x"));
  remove("2");
  EXPECT_FALSE(net.insert(row("1", "b", "y")));
  EXPECT_FALSE(net.update(row("3"), row("1")));
  EXPECT_FALSE(net.update(row("2"), row("4")));
  EXPECT_FALSE(net.remove(row("2")));
  EXPECT_EQ(writes(), (Writes{"remove 2", "insert id=1 u=a note=x"}));
  EXPECT_EQ(writes(), Writes{});
}

TEST(TableStrategy, OnlyATableWithABytewiseUniqueKeyAndNoTiesIsMerged) {
  const auto strategy_when = [](auto change) {
    TableBinding binding = example_binding();
    change(binding);
    return choose_strategy(binding);
  };
  using enum TableStrategy;
  EXPECT_EQ(strategy_when([](auto& b) { b.target.columns[1].exact_equality = false; }), merge);
  EXPECT_EQ(strategy_when([](auto& b) { b.target.columns[0].exact_equality = false; }),
            table_order);
  EXPECT_EQ(strategy_when([](auto& b) { b.match_is_unique = false; }), table_order);
  EXPECT_EQ(strategy_when([](auto& b) { b.target.has_enforced_children = true; }), shared_order);
  EXPECT_EQ(strategy_when([](auto& b) { b.target.fires_triggers = true; }), total_order);
}

}  // namespace
}  // namespace strait
