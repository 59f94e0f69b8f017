#pragma once

#include "apply/change_planner.h"
#include "apply/conflict_log.h"
#include "apply/converge/table_keys.h"
#include "apply/converge/version_store.h"

namespace strait {

/// One transaction of a peer, as its changes are judged.
struct PeerTransaction {
  Rank rank;
  std::shared_ptr<const Outlook> outlook;

  [[nodiscard]] bool has_seen(std::string_view node, UnixMicros stamp) const {
    return node == rank.node || stamp_of(outlook->seen, node) >= stamp;
  }
};

/// Some changes of one peer that are judged and written together. Call its steps in their order.
/// The changes' rows must last as long as it does.
class Round {
 public:
  /// The references must outlive it.
  struct Context {
    Target& target;
    const RuleSet& rules;
    const NodeState& state;
    VersionStore& versions;
    ConflictLog& conflicts;
  };

  struct Table {
    ChangePlanner::Table& planned;
    TableKeys keys;
    bool is_keyed;
    std::vector<uint32_t> rows;
    std::optional<bool> lacks_columns;  ///< The target has some that the changes do not.
  };

  explicit Round(const Context& context) : context_(context) {}

  /// Returns its table.
  const Table& add(ChangePlanner::Table& table, const ChangePlanner::Change& change,
                   const std::shared_ptr<const PeerTransaction>& transaction);

  /// A row whose parked change is to be tried again.
  void add_parked(ChangePlanner::Table& table, const Value* key);

  [[nodiscard]] size_t held_bytes() const {
    return rows_.size() * (sizeof(KeyedRow) + 2 * sizeof(RowId)) + steps_.size() * sizeof(Step) +
           transactions_.size() * 2 * sizeof(PeerTransaction);
  }
  [[nodiscard]] const std::deque<Table>& tables() const { return tables_; }

  /// Locks the rows that are there.
  void lock();

  /// Once all local writes before the lock are known. False when one has got past it.
  [[nodiscard]] bool fetch_versions();

  /// Works out what each row is to be, and records the conflicts.
  void judge();

  /// In the ordered mode, a row that the database refuses is parked.
  void write(ChangePlanner& planner, ApplyMode mode);

  /// Whether it has inserted rows, before which their keys had no lock.
  [[nodiscard]] bool has_inserted() const { return has_inserted_; }
  [[nodiscard]] std::vector<RowId> inserted_ids() const;

 private:
  static constexpr uint32_t kNoRow = UINT32_MAX;
  static constexpr uint32_t kRefused = kNoRow - 1;  ///< For a step whose key no row can have.

  struct KeyedRow {
    RowId id;
    Table* table;
    const Value* key;
    const Value* found = nullptr;  ///< As the table has it: the columns read so far. Null if not.
    RowVersion* version = nullptr;

    // What it is to be.
    bool exists = false;
    bool is_changed = false;
    bool is_contested = false;
    Value* image = nullptr;  ///< Null while it keeps its values.
    std::vector<std::string> sums;
    uint32_t last_step = kNoRow;
  };

  struct Step {
    uint32_t row;  ///< kNoRow in a table without a key.
    Table* table;
    ChangePlanner::Change change;
    const PeerTransaction* transaction;
  };

  struct Clash {
    uint32_t step;
    ConflictKind kind;
    Conflict::Outcome outcome;
    UnixMicros local_time;
  };

  /// The one write of a keyed row, or one change of a table without a key.
  struct Write {
    uint32_t row;
    uint32_t step;
    ChangePlanner::Table* table;
    ChangePlanner::Change change;
    bool replaces = false;
    std::shared_ptr<const Error> failure;
  };

  // In round.cpp.
  Table& table_for(ChangePlanner::Table& planned);
  uint32_t row_for(Table& table, const Value* key);
  void read_rows(Table& table, std::span<const uint32_t> rows, bool whole);
  void start(KeyedRow& row);
  [[nodiscard]] bool is_behind_truncate(uint32_t step);
  void judge(uint32_t index);
  void note_clash(uint32_t step, const KeyedRow& row, bool wins);
  void add_up(KeyedRow& row, const Step& step, bool wins);
  void record_clashes();

  // In round_writes.cpp.
  [[nodiscard]] std::optional<Write> write_for(uint32_t index);
  [[nodiscard]] bool lacks_columns(Table& table);
  [[nodiscard]] std::shared_ptr<const Error> try_writes(ChangePlanner& planner,
                                                        std::span<Write> writes, bool swaps);
  void write_all_that_can(ChangePlanner& planner, std::span<Write> writes);
  void write_carefully(ChangePlanner& planner, std::vector<Write>& writes);
  void park(const Write& write);
  void finish(KeyedRow& row);

  Context context_;
  Arena arena_;
  std::deque<Table> tables_;
  absl::flat_hash_map<const ChangePlanner::Table*, Table*> by_planned_;
  std::vector<std::shared_ptr<const PeerTransaction>> transactions_;
  std::vector<Step> steps_;
  std::vector<KeyedRow> rows_;
  absl::flat_hash_map<RowId, uint32_t> by_id_;
  std::vector<Clash> clashes_;
  std::vector<uint32_t> unkeyed_;  ///< Steps to write.
  std::vector<uint32_t> inserted_;
  bool has_inserted_ = false;
};

}  // namespace strait
