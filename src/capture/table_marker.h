#pragma once

#include <functional>

#include "base/file_system.h"
#include "mapping/loop_rules.h"
#include "model/chunk.h"

namespace strait {

/// Gives a mark to each transaction that writes to a FILTERTABLE. That write may be its last, so a
/// transaction that spans chunks waits on disk for its commit.
class TableMarker {
 public:
  TableMarker(const LoopRules& rules, FileSystem& files, const std::string& scratch_directory)
      : rules_(rules), files_(files), directory_(scratch_directory) {}

  void take(const Chunk& chunk, const std::function<void(Chunk)>& sink);

 private:
  struct Piece {
    size_t size;
    std::shared_ptr<const SchemaSet> schemas;
  };

  void append_marked(ChunkBuilder& out, std::string_view records, const SchemaSet* schemas);
  void release_held(const std::function<void(Chunk)>& sink);

  const LoopRules& rules_;
  FileSystem& files_;
  std::string directory_;

  // Of the current transaction.
  std::string mark_;
  std::unique_ptr<File> file_;
  std::vector<Piece> held_;
  uint64_t held_size_ = 0;
};

}  // namespace strait
