#pragma once

#include <optional>

#include "mapping/conflict_rules.h"
#include "model/chunk.h"
#include "trail/file_trail.h"

namespace strait {

/// Makes a node's log into its trail. Each transaction gets the node's name, and for its commit
/// time a stamp: that time, raised above all earlier stamps and the clock of every earlier fence.
/// Of what the mesh itself wrote, only news and schema changes stay, behind their mark.
class NodeStamper {
 public:
  NodeStamper(NodeRules node, UnixMicros last_stamp) : node_(std::move(node)), stamp_(last_stamp) {}

  [[nodiscard]] Chunk stamp(const Chunk& chunk);

 private:
  void take_mark(const Record& record);
  ChunkBuilder& out();

  NodeRules node_;
  UnixMicros stamp_;
  ChunkBuilder out_;

  // Of the current transaction.
  TransactionHeader header_;
  Position position_;
  std::string writer_;
  bool is_own_ = false;
  bool has_begun_ = false;
};

/// The commit time of the trail's last transaction, or 0.
[[nodiscard]] UnixMicros last_stamp(const FileTrail& trail, const TrailWriter& writer);

}  // namespace strait
