#pragma once

#include <functional>
#include <memory>
#include <unordered_set>

#include "base/error.h"
#include "base/file_system.h"
#include "mapping/discard.h"
#include "mapping/expression/frame.h"
#include "mapping/routes.h"
#include "model/operation_counts.h"

namespace strait {

struct DiscardOptions {
  std::string path;  ///< Empty to keep no discards.
  uint64_t max_size = uint64_t{50} << 20;
  bool starts_afresh = false;
  std::string group;  ///< A file is for one group alone.
};

/// Keeps the changes that a group set aside, in step with its commits. Not thread-safe.
///
/// Lines are synced before the commit that skips their changes, and those past the checkpoint are
/// cut off when it is next opened, so each discard is there exactly once. It also notes when a
/// later change reaches the row of a discarded one, which a replay must then not undo.
class DiscardFile {
 public:
  /// Keeps nothing.
  DiscardFile() = default;

  /// The group has come to `resume` in that trail. The first `committed_size` bytes stay in any
  /// case, for a transaction that was committed in part.
  DiscardFile(FileSystem& files, DiscardOptions options, std::string trail, const Position& resume,
              uint64_t committed_size = 0);

  void add(Discard::Kind kind, const Route& route, const SchemaRef& table, const Record& record,
           const ChangeContext& context, const Error& error);
  void add(Discard discard);

  /// Call it for each change that is written to a table that is no history. `row` has the values
  /// that it sets, or is null when it leaves nothing of an earlier row.
  void note_written(const TableName& target, const TableSchema& table, const Record& record,
                    const ChangeContext& context, const Value* row) {
    if (!watched_.empty()) mark_overtaken(target, table, record, context, row);
  }

  /// Whether a discard waits for the change's row.
  [[nodiscard]] bool has_row_of(const TableName& target, const TableSchema& table,
                                const Record& record) const;

  /// A point to go back to, since the last commit.
  struct Mark {
    uint64_t size = 0;
    size_t edits = 0;
    TableCounts counts;
  };

  [[nodiscard]] Mark mark() const { return {size_, edits_.size(), counts_}; }
  void go_back_to(const Mark& mark);

  /// Before a commit.
  void sync();
  /// After it. Returns how many changes were discarded since the one before.
  uint64_t settle();

  // Those changes until then, in all and by table.
  [[nodiscard]] uint64_t unsettled() const;
  [[nodiscard]] const TableCounts& unsettled_counts() const { return counts_; }

  [[nodiscard]] const std::string& path() const { return options_.path; }

 private:
  void mark_overtaken(const TableName& target, const TableSchema& table, const Record& record,
                      const ChangeContext& context, const Value* row);
  void open();
  [[nodiscard]] Error shared() const;
  void watch(const Discard& discard);

  FileSystem* files_ = nullptr;
  DiscardOptions options_;
  std::string trail_;
  std::unique_ptr<File> file_;
  uint64_t size_ = 0;
  TableCounts counts_;
  bool is_synced_ = true;
  std::unordered_set<uint64_t> watched_;
  std::vector<uint64_t> edits_;  ///< Keys that came into `watched_`, or left it.
};

/// Passes each whole line with the offset of its start, and returns the end of the last. Throws for
/// a line that is not a discard.
uint64_t read_discards(FileSystem& files, const std::string& path,
                       const std::function<void(Discard, uint64_t)>& sink);

}  // namespace strait
