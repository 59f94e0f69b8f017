#pragma once

#include <absl/container/flat_hash_set.h>

#include "apply/conflict_log.h"
#include "apply/converge/table_keys.h"
#include "apply/converge/version_store.h"
#include "apply/trail_cursor.h"
#include "base/arena.h"

namespace strait {

/// Learns the node's own writes from its own trail, and gives their rows versions. Use it in a
/// transaction that has locked the node's row, which `state` is.
class LocalWrites {
 public:
  /// The references must outlive it.
  struct Context {
    Target& target;
    const RuleSet& rules;
    TrailReader& trail;
    TrailPosition trail_start;  ///< Of the oldest transaction that the trail has.
    NodeState& state;
    VersionStore& versions;
    ConflictLog& conflicts;
    Clock& clock;
    std::stop_token stop;
  };

  explicit LocalWrites(Context context) : context_(std::move(context)), cursor_(context_.trail) {}

  /// Call it each time that the row has been locked.
  void go_to_stored_position();

  /// Reads on, up to the first write that some node has yet to see.
  void pass_seen_writes();

  void read_to_end();

  /// Returns false if the fence does not come in time.
  [[nodiscard]] bool read_to_fence(uint64_t fence, Duration patience);

  /// The table's rows are no longer the ones that its versions are of.
  void forget_table(const TableName& table);

  /// Throws if the node's own writes know the table's rows by another key.
  void require_same_key(const TableName& table, const TableKeys& keys) const;

  /// While it is set, `met_watched` notes a write to one of these rows, or any truncate.
  const absl::flat_hash_set<RowId>* watched = nullptr;
  bool met_watched = false;

 private:
  struct Table {
    SchemaRef schema;
    TableKeys keys;
  };

  struct Write {
    RowId id;
    const Table* table;
    RecordKind kind;
    const Value* row;  ///< The old one of a delete.
    UnixMicros stamp;
    UnixMicros epoch;
  };

  /// Returns whether it stopped at the fence, and not at the end or an unseen write.
  bool read(bool stops_at_unseen, uint64_t fence);
  void begin(const TransactionHeader& header);
  void take_mark(const Mark& mark, uint64_t fence);
  void take_change(const Record& record);
  const Table& table_of(SchemaSlot slot);
  void store_writes();
  void store(const Write& write);

  Context context_;
  TrailCursor cursor_;
  std::optional<Checkpoint> reached_;  ///< The cursor is there, or in the transaction after that.
  std::map<const TableSchema*, Table> tables_;
  std::map<uint64_t, std::string> key_names_;
  Arena arena_;
  std::vector<Write> writes_;

  // Of the current transaction.
  bool is_new_ = false;
  bool has_fence_ = false;
  UnixMicros stamp_ = 0;
};

}  // namespace strait
