#pragma once

#include "connectors/kafka/trail/trail_index.h"
#include "trail/format.h"

namespace strait::kafka {

/// Turns the messages of a trail's topic, in their order, into the trail's blocks. Throws Error for
/// one that does not follow.
class MessageDecoder {
 public:
  /// `site` must outlive it.
  MessageDecoder(const TrailSite& site, std::string trail_id)
      : site_(&site), trail_id_(std::move(trail_id)) {}

  /// Makes it expect the file `sequence` next, which follows a commit at `resume`.
  void restart(uint64_t sequence, Position resume);

  /// For a message with a key.
  void start_file(std::string_view message);

  /// For any other. Nullopt for schemas, and until the last message of a block.
  [[nodiscard]] std::optional<TrailBlock> take(std::string_view message);

  [[nodiscard]] const std::string& trail_id() const { return trail_id_; }
  [[nodiscard]] TrailPosition position() const { return position_; }
  [[nodiscard]] bool is_encrypted() const { return codec_.encrypts(); }

  /// The writer has then committed more messages.
  [[nodiscard]] bool is_in_transaction() const { return is_in_transaction_; }

 private:
  [[nodiscard]] Error damage(std::string cause) const;
  [[nodiscard]] std::string opened(const trail::BlockHeader& header, std::string payload) const;
  [[nodiscard]] std::optional<TrailBlock> finish(const trail::BlockHeader& header, Chunk chunk);

  const TrailSite* site_;
  std::string trail_id_;
  trail::BlockCodec codec_;
  std::shared_ptr<const SchemaSet> schemas_ = std::make_shared<const SchemaSet>();
  TrailPosition position_;
  Position resume_;
  std::optional<trail::BlockHeader> header_;  ///< Of the block that `payload_` has a part of.
  std::string payload_;
  bool is_in_new_file_ = true;
  bool is_in_transaction_ = false;
};

}  // namespace strait::kafka
