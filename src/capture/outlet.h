#pragma once

#include "capture/extract.h"
#include "capture/table_selector.h"
#include "mapping/chunk_mapper.h"

namespace strait {

/// One trail of an Extract, and what leads into it.
class Outlet {
 public:
  /// `index` is into the context's trails.
  Outlet(const ExtractContext& context, size_t index);

  /// Adds the transactions that the chunk commits to `batch`.
  void append(const Chunk& chunk, CapturedBatch& batch);

  /// Adds their changes by table, and their discards. Call it after a sync.
  void settle(CapturedBatch& batch);

  TrailWriter& trail;
  DiscardFile discards;
  ChunkMapper mapper;
  TableSelector selector;
  Position appended;  ///< The resume position of all that it has.

 private:
  void count(std::string_view records, CapturedBatch& batch);
  void keep_counts(TableCounts& counts);

  uint64_t run_;
  std::string name_;
  std::shared_ptr<const SchemaSet> schemas_;
  std::vector<OperationCounts> by_slot_;
  std::vector<SchemaSlot> counted_;
  TableCounts open_;
  TableCounts committed_;
  uint64_t open_changes_ = 0;
  LastCommit begun_;
  bool saw_own_heartbeat_ = false;
};

}  // namespace strait
