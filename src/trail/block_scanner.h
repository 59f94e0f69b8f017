#pragma once

#include <memory>
#include <optional>
#include <string>

#include "trail/directory.h"
#include "trail/format.h"

struct ZSTD_DCtx_s;

namespace strait::trail {

/// Damage of the kind that an interrupted write also leaves. Only recovery tells the two apart.
struct BrokenBlock : Error {
  explicit BrokenBlock(const Error& error) : Error(error) {}
};

/// Walks the blocks of one trail file and checks them.
class BlockScanner {
 public:
  /// Stands at the first block, with the file's present size as the limit.
  BlockScanner(FileSystem& files, std::string path, TrailKeys* keys);

  /// Also checks that the file exists and belongs there. An empty `trail_id` accepts any.
  [[nodiscard]] static BlockScanner open(const Directory& directory, uint64_t sequence,
                                         std::string_view trail_id);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const FileHeader& file_header() const { return file_header_; }
  [[nodiscard]] TrailPosition position() const { return {file_header_.sequence, offset_}; }
  [[nodiscard]] bool at_limit() const { return offset_ >= limit_; }

  /// Nothing from `offset` on is read, not even ahead: recovery may yet replace it.
  void set_limit(uint64_t offset) { limit_ = offset; }
  void set_limit_to_file_size() { limit_ = file_->size(); }

  /// The header of the block at position(). Follow it with skip() or read_payload().
  [[nodiscard]] BlockHeader read_header();

  void skip(const BlockHeader& header) { offset_ += kBlockHeaderSize + header.stored_size; }

  /// Checks and expands the payload, and moves to the next block.
  [[nodiscard]] std::string read_payload(const BlockHeader& header);

  /// Whether a later block proves that the one at position() was once durable.
  [[nodiscard]] bool finds_later_sync();

  [[nodiscard]] Error damage_here(std::string cause) const {
    return damage(path_, offset_, std::move(cause));
  }

 private:
  struct FreeContext {
    void operator()(ZSTD_DCtx_s* context) const;
  };

  /// The bytes from `offset` on that are in the window: `wanted` or more, if the file has them.
  std::string_view window_at(uint64_t offset, size_t wanted);
  std::string read_stored(uint64_t offset, uint64_t size);
  std::string open_payload(const BlockHeader& header);

  /// Made at first use, so that a file's header can be read without its key.
  const BlockCodec& codec();
  std::string decompress(std::string_view stored);
  [[noreturn]] void throw_cut_short() const;

  std::string path_;
  TrailKeys* keys_;
  std::unique_ptr<File> file_;
  FileHeader file_header_;
  std::optional<BlockCodec> codec_;
  uint64_t offset_ = 0;
  uint64_t limit_ = 0;
  std::string window_;
  uint64_t window_offset_ = 0;
  std::unique_ptr<ZSTD_DCtx_s, FreeContext> decompressor_;
};

/// Turns the blocks of consecutive files into chunks, keeping track of the schemas.
class BlockDecoder {
 public:
  /// Each file describes its tables afresh. Those that did not change keep their SchemaRef.
  void start_file() { in_new_file_ = true; }

  /// Consumes the block whose header was just read; nullopt unless it holds records.
  std::optional<TrailBlock> decode(BlockScanner& scanner, const BlockHeader& header);

 private:
  void define_schemas(std::string_view payload);

  std::shared_ptr<const SchemaSet> schemas_ = std::make_shared<const SchemaSet>();
  bool in_new_file_ = true;
};

}  // namespace strait::trail
