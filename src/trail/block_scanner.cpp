#include "trail/block_scanner.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>

namespace strait::trail {
namespace {

constexpr size_t kWindowSize = 64 << 10;

bool is_known(BlockKind kind) {
  return kind == BlockKind::records || kind == BlockKind::schemas || kind == BlockKind::end_of_file;
}

}  // namespace

void BlockScanner::FreeContext::operator()(ZSTD_DCtx* context) const { ZSTD_freeDCtx(context); }

BlockScanner::BlockScanner(FileSystem& files, std::string path, TrailKeys* keys)
    : path_(std::move(path)),
      keys_(keys),
      file_(files.open(path_, OpenMode::read)),
      limit_(file_->size()) {
  std::string bytes(kEnvelopePrefixSize, '\0');
  bytes.resize(file_->read_at(0, bytes));
  bytes.resize(envelope_size(bytes).value_or(bytes.size()));
  bytes.resize(file_->read_at(0, bytes));
  file_header_ = decode_file_header(bytes, path_);
  offset_ = bytes.size();
}

const BlockCodec& BlockScanner::codec() {
  if (codec_) return *codec_;
  if (keys_ != nullptr && keys_->required && file_header_.key.empty()) {
    throw Error("cannot read " + path_, "it is not encrypted, and DECRYPTTRAIL expects that",
                "if it was written without ENCRYPTTRAIL, take out DECRYPTTRAIL until it is read");
  }
  return codec_.emplace(file_header_, keys_, path_);
}

BlockScanner BlockScanner::open(const Directory& directory, uint64_t sequence,
                                std::string_view trail_id) {
  const std::string path = directory.file_path(sequence);
  if (!directory.files().exists(path)) {
    const std::vector<uint64_t> present = directory.sequences();
    const bool before_oldest = !present.empty() && sequence < present.front();
    throw damage(path, 0,
                 before_oldest ? "the file is missing: it was purged or removed, and the oldest "
                                 "that remains is " +
                                     directory.file_path(present.front())
                               : "the file is missing");
  }
  BlockScanner scanner(directory.files(), path, directory.keys());
  const FileHeader& header = scanner.file_header();
  if (!trail_id.empty() && header.trail_id != trail_id) {
    throw damage(path, 0,
                 fmt::format("the file belongs to trail {}, not {}", header.trail_id, trail_id));
  }
  if (header.sequence != sequence) {
    throw damage(path, 0, fmt::format("the file was written as number {}", header.sequence));
  }
  return scanner;
}

std::string_view BlockScanner::window_at(uint64_t offset, size_t wanted) {
  if (offset < window_offset_ || offset + wanted > window_offset_ + window_.size()) {
    window_offset_ = offset;
    window_.resize(std::min<uint64_t>(kWindowSize, limit_ - std::min(limit_, offset)));
    window_.resize(file_->read_at(offset, window_));
  }
  return std::string_view(window_).substr(offset - window_offset_);
}

void BlockScanner::throw_cut_short() const {
  throw BrokenBlock(damage_here("the file is cut short"));
}

BlockHeader BlockScanner::read_header() {
  const std::string_view bytes = window_at(offset_, kBlockHeaderSize);
  if (bytes.size() < kBlockHeaderSize || offset_ + kBlockHeaderSize > limit_) throw_cut_short();
  const auto header = codec().decode_header(offset_, bytes);
  if (!header) throw BrokenBlock(damage_here("a block's header fails its checksum"));
  if (!is_known(header->kind) || (header->flags & ~BlockHeader::kKnownFlags) != 0) {
    throw needs_newer_version(path_, offset_, "a block is of an unknown kind");
  }
  const uint64_t room = limit_ - offset_ - kBlockHeaderSize;
  if (header->stored_size > room) throw_cut_short();
  if (header->kind == BlockKind::end_of_file && room != header->stored_size) {
    throw BrokenBlock(damage_here("bytes follow the end-of-file mark"));
  }
  // A forged mark would hide the rest of the file.
  if (header->kind == BlockKind::end_of_file && codec().encrypts()) open_payload(*header);
  return *header;
}

std::string BlockScanner::read_stored(uint64_t offset, uint64_t size) {
  // The limit may come from the end file, so it does not prove that the bytes exist.
  const bool large = size > kWindowSize;
  if (large && offset + size > file_->size()) throw_cut_short();
  std::string stored;
  stored.reserve(size);
  stored.append(window_at(offset, large ? 0 : size).substr(0, size));
  const size_t buffered = stored.size();
  stored.resize(size);
  const std::span<char> rest = std::span(stored).subspan(buffered);
  if (file_->read_at(offset + buffered, rest) != rest.size()) throw_cut_short();
  return stored;
}

std::string BlockScanner::decompress(std::string_view stored) {
  // zstd reports an unknown size and a bad frame as sizes above this limit.
  const uint64_t size = ZSTD_getFrameContentSize(stored.data(), stored.size());
  if (size > kMaxCompressiblePayload) throw damage_here("a compressed block has no valid size");
  if (!decompressor_) decompressor_.reset(ZSTD_createDCtx());
  if (!decompressor_) throw std::bad_alloc();
  std::string payload(size, '\0');
  if (ZSTD_decompressDCtx(decompressor_.get(), payload.data(), size, stored.data(),
                          stored.size()) != size) {
    throw damage_here("a compressed block does not expand");
  }
  return payload;
}

std::string BlockScanner::open_payload(const BlockHeader& header) {
  std::string payload = read_stored(offset_ + kBlockHeaderSize, header.stored_size);
  if (codec().checksum(offset_, payload) != header.stored_checksum) {
    throw BrokenBlock(damage_here("a block's contents fail their checksum"));
  }
  if (!codec().encrypts()) return payload;
  std::optional<std::string> plain = codec().decrypt(offset_, header, payload);
  if (plain) return std::move(*plain);
  throw Error(
      "cannot decrypt " + locate(path_, offset_),
      fmt::format("the file was tampered with, or the key {:?} is not the one that wrote it",
                  file_header_.key),
      "restore the key or the file from a copy");
}

std::string BlockScanner::read_payload(const BlockHeader& header) {
  std::string payload = open_payload(header);
  if (header.has(BlockHeader::kCompressed)) payload = decompress(payload);
  if (header.resume_size > payload.size()) throw damage_here("a block lacks its resume position");
  skip(header);
  return payload;
}

bool BlockScanner::finds_later_sync() {
  for (uint64_t offset = offset_ + 1;; ++offset) {
    const std::string_view bytes = window_at(offset, kBlockHeaderSize);
    if (bytes.size() < kBlockHeaderSize) return false;
    const auto flags = static_cast<uint8_t>(bytes[1]);
    if (is_known(static_cast<BlockKind>(bytes[0])) && flags <= BlockHeader::kKnownFlags &&
        (flags & BlockHeader::kFollowsSync) != 0 && codec().decode_header(offset, bytes)) {
      return true;
    }
  }
}

std::optional<TrailBlock> BlockDecoder::decode(BlockScanner& scanner, const BlockHeader& header) {
  const TrailPosition start = scanner.position();
  std::string payload = scanner.read_payload(header);
  if (header.kind == BlockKind::schemas) {
    try {
      define_schemas(payload);
    } catch (const MalformedBytes& malformed) {
      throw damage(scanner.path(), start.offset, malformed.what());
    }
  }
  if (header.kind != BlockKind::records) return std::nullopt;

  Chunk chunk{std::move(payload), schemas_};
  if (header.has(BlockHeader::kBoundary)) {
    chunk.committed_size = chunk.records.size();
    chunk.resume = chunk.records.substr(chunk.records.size() - header.resume_size);
  }
  return TrailBlock{start, scanner.position(), std::move(chunk)};
}

void BlockDecoder::define_schemas(std::string_view payload) {
  const SchemaSet& known = *schemas_;
  SchemaSet updated = std::exchange(in_new_file_, false) ? SchemaSet() : known;
  decode_schemas(payload, known, updated);
  if (updated != known) schemas_ = std::make_shared<const SchemaSet>(std::move(updated));
}

}  // namespace strait::trail
