#include "connectors/kafka/trail/message_decoder.h"

namespace strait::kafka {

using trail::BlockHeader;
using trail::BlockKind;

void MessageDecoder::restart(uint64_t sequence, Position resume) {
  position_ = {sequence, 0};
  resume_ = std::move(resume);
  header_.reset();
  is_in_transaction_ = false;
}

Error MessageDecoder::damage(std::string cause) const {
  return trail::damage(site_->file_name(position_.sequence), position_.offset, std::move(cause));
}

void MessageDecoder::start_file(std::string_view message) {
  const trail::FileHeader header = trail::decode_file_header(message, site_->name());
  const uint64_t sequence = position_.sequence + (position_.offset == 0 ? 0 : 1);
  if (header.trail_id != trail_id_ || header.sequence != sequence || header.resume != resume_ ||
      is_in_transaction_)
    throw damage("the topic goes on with a file that does not follow");
  codec_ = {header, site_->keys.get(), site_->file_name(sequence)};
  position_ = {sequence, message.size()};
  is_in_new_file_ = true;
}

std::optional<TrailBlock> MessageDecoder::take(std::string_view message) try {
  if (header_) {
    payload_ += message;
  } else {
    if (message.size() >= trail::kBlockHeaderSize)
      header_ = codec_.decode_header(position_.offset, message.substr(0, trail::kBlockHeaderSize));
    if (!header_) throw damage("a message is missing, or is not the trail's");
    payload_ = message.substr(trail::kBlockHeaderSize);
    is_in_transaction_ = true;
  }
  if (payload_.size() < header_->stored_size) return std::nullopt;
  const BlockHeader header = *std::exchange(header_, std::nullopt);
  return finish(header, Chunk{opened(header, std::exchange(payload_, {})), schemas_});
} catch (const MalformedBytes& malformed) {
  throw damage(malformed.what());
}

std::string MessageDecoder::opened(const BlockHeader& header, std::string payload) const {
  if (payload.size() != header.stored_size ||
      codec_.checksum(position_.offset, payload) != header.stored_checksum)
    throw damage("a block's checksum is wrong");
  if (!codec_.encrypts()) return payload;
  std::optional<std::string> plain = codec_.decrypt(position_.offset, header, payload);
  if (!plain) throw damage("a block does not decrypt");
  return std::move(*plain);
}

std::optional<TrailBlock> MessageDecoder::finish(const BlockHeader& header, Chunk chunk) {
  if (header.resume_size > chunk.records.size()) throw MalformedBytes("a block is too short");
  if (header.kind == BlockKind::schemas) {
    SchemaSet updated = std::exchange(is_in_new_file_, false) ? SchemaSet() : *schemas_;
    trail::decode_schemas(chunk.records, *schemas_, updated);
    if (updated != *schemas_) schemas_ = std::make_shared<const SchemaSet>(std::move(updated));
  }
  const TrailPosition start = position_;
  position_.offset += trail::kBlockHeaderSize + header.stored_size;
  is_in_transaction_ = !header.has(BlockHeader::kBoundary);
  if (header.kind == BlockKind::schemas) return std::nullopt;
  if (!is_in_transaction_) {
    chunk.committed_size = chunk.records.size();
    resume_ = chunk.resume = chunk.records.substr(chunk.records.size() - header.resume_size);
  }
  return TrailBlock{start, position_, std::move(chunk)};
}

}  // namespace strait::kafka
