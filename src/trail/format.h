#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "trail/keys.h"
#include "trail/trail.h"

/// The bytes of a trail, as docs/trail-format.md specifies them.
namespace strait::trail {

inline constexpr uint32_t kFormatVersion = 1;
inline constexpr size_t kEnvelopePrefixSize = 16;
inline constexpr size_t kMaxEnvelopeSize = 128 << 10;
inline constexpr size_t kBlockHeaderSize = 24;
inline constexpr size_t kMaxResumeSize = UINT16_MAX;
inline constexpr size_t kMaxSchemaSlots = 1 << 20;

/// Larger payloads are stored as they are, so that a small block cannot ask for much memory.
inline constexpr size_t kMaxCompressiblePayload = 64 << 20;

[[nodiscard]] std::string locate(const std::string& path, uint64_t offset);
[[nodiscard]] Error damage(const std::string& path, uint64_t offset, std::string cause);
[[nodiscard]] Error needs_newer_version(const std::string& path, uint64_t offset,
                                        std::string cause);

/// Wraps a file header or a side file in the envelope that every format version shares.
[[nodiscard]] std::string seal(std::string_view magic, std::string_view body);

/// The size that the envelope at the front of `bytes` claims, within the limits of an envelope.
[[nodiscard]] std::optional<size_t> envelope_size(std::string_view bytes);

/// The body of the envelope at the front of `bytes`, or nullopt unless it is intact. Throws for an
/// intact one of another version.
[[nodiscard]] std::optional<std::string_view> unseal(std::string_view magic, std::string_view bytes,
                                                     const std::string& path);

struct FileHeader {
  std::string trail_id;
  uint64_t sequence = 0;
  bool starts_inside_transaction = false;
  Position resume;  ///< Of the last commit or progress record in earlier files.
  std::string key;  ///< The version that the file is encrypted under, or empty.
};

[[nodiscard]] std::string encode_file_header(const FileHeader& header);
[[nodiscard]] FileHeader decode_file_header(std::string_view bytes, const std::string& path);

enum class BlockKind : uint8_t { records = 'R', schemas = 'S', end_of_file = 'E' };

struct BlockHeader {
  static constexpr uint8_t kBoundary = 1;     ///< Ends with a commit or progress record.
  static constexpr uint8_t kCompressed = 2;   ///< The payload is stored as one zstd frame.
  static constexpr uint8_t kFollowsSync = 4;  ///< All before it was durable when it was written.
  static constexpr uint8_t kKnownFlags = kBoundary | kCompressed | kFollowsSync;

  BlockKind kind = BlockKind::records;
  uint8_t flags = 0;
  uint16_t resume_size = 0;  ///< A boundary's resume position is the tail of its records.
  uint64_t stored_size = 0;
  uint64_t stored_checksum = 0;

  [[nodiscard]] bool has(uint8_t flag) const { return (flags & flag) != 0; }
};

/// The entries of a schemas block, for the slots that differ from `described`, which it updates.
[[nodiscard]] std::string encode_schemas(const SchemaSet& schemas, SchemaSet& described);

/// Puts such entries into `schemas`. One that equals its slot in `known` keeps that SchemaRef.
/// Throws MalformedBytes.
void decode_schemas(std::string_view entries, const SchemaSet& known, SchemaSet& schemas);

/// Checksums that also depend on trail, file and offset, so that misplaced data does not pass.
class BlockCodec {
 public:
  BlockCodec() = default;

  /// Throws when the file names a key that `keys`, which may be null, does not have.
  BlockCodec(const FileHeader& file, TrailKeys* keys, const std::string& path);

  [[nodiscard]] bool encrypts() const { return !key_.empty(); }

  // These tie a payload to its file's header, its offset, and its block's kind and flags.
  [[nodiscard]] std::string encrypt(uint64_t block_offset, const BlockHeader& header,
                                    std::string_view payload) const;
  [[nodiscard]] std::optional<std::string> decrypt(uint64_t block_offset, const BlockHeader& header,
                                                   std::string_view stored) const;

  [[nodiscard]] uint64_t checksum(uint64_t block_offset, std::string_view bytes) const;
  void append_header(std::string& out, uint64_t block_offset, const BlockHeader& header) const;

  /// `bytes` are kBlockHeaderSize long. Nullopt when their checksum is wrong.
  [[nodiscard]] std::optional<BlockHeader> decode_header(uint64_t block_offset,
                                                         std::string_view bytes) const;

 private:
  uint64_t seed_ = 0;
  std::string key_;
};

}  // namespace strait::trail
