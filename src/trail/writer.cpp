#include "trail/writer.h"

#include <zstd.h>

#include "base/failpoint.h"
#include "base/random_id.h"
#include "trail/format.h"
#include "trail/recovery.h"

namespace strait::trail {
namespace {

/// Small blocks are gathered into one write. A payload this large is not worth copying.
constexpr size_t kGatherSize = 64 << 10;
constexpr uint64_t kWritebackStep = 4 << 20;
constexpr size_t kMinCompressiblePayload = 256;
constexpr int kCompressionLevel = 1;

class Writer final : public TrailWriter {
 public:
  Writer(Directory directory, TrailOptions options)
      : directory_(std::move(directory)), options_(std::move(options)), lock_(directory_.lock()) {
    const RecoveredTrail trail = recover(
        directory_, {.trail_id = options_.trail_id.empty() ? random_id() : options_.trail_id,
                     .key = current_key()});
    landmark_ = trail.landmark;
    has_other_key_ = trail.last_file.key != current_key();
    continue_file(trail.last_file, trail.end.offset);
    file_has_records_ = trail.end.offset > encode_file_header(header_).size();
    durable_ = appended_ = {trail.end, trail.resume};
    end_file_ = directory_.files().open(directory_.end_path(), OpenMode::write);
    publish_end();
    end_file_->sync();
    directory_.sync();
  }

  const std::string& trail_id() const override { return header_.trail_id; }
  const Position& durable_resume() const override { return durable_.resume; }
  TrailPosition durable_end() const override { return durable_.end; }

  const Landmark& landmark() const override { return landmark_; }

  void append(const Chunk& chunk) override {
    start_operation();
    const std::string_view records = chunk.records;
    const std::string_view committed = records.substr(0, chunk.committed_size);
    const std::string_view open = records.substr(chunk.committed_size);
    if (!committed.empty()) {
      ensure(chunk.resume.size() <= kMaxResumeSize && committed.ends_with(chunk.resume),
             "a chunk's committed records end with its resume position, of under 64 KiB");
      add_records(committed, chunk.schemas,
                  {.flags = BlockHeader::kBoundary,
                   .resume_size = static_cast<uint16_t>(chunk.resume.size())});
      appended_.end = position();
      appended_.resume = chunk.resume;
    }
    if (!open.empty()) add_records(open, chunk.schemas, {});
    failpoint("trail.after_append");
    interrupted_ = false;
  }

  void start_new_file() override { wants_new_file_ = true; }

  void sync() override {
    start_operation();
    if (appended_.end != durable_.end) {
      flush();
      failpoint("trail.before_sync");
      file_->sync();
      synced_ = writeback_started_ = written_;
      failpoint("trail.after_sync");
      durable_ = appended_;
      publish_end();
    }
    interrupted_ = false;
  }

 private:
  struct Boundary {
    TrailPosition end;
    Position resume;
  };

  void start_operation() {
    ensure(!std::exchange(interrupted_, true), "a trail writer is dropped after it fails");
  }

  std::string current_key() const {
    return options_.key.empty() ? "" : directory_.keys()->current_version(options_.key);
  }

  TrailPosition position() const { return {header_.sequence, written_ + gathered_.size()}; }

  void publish_end() { write_end(*end_file_, {header_.trail_id, durable_.end}); }

  void continue_file(const FileHeader& header, uint64_t durable_size) {
    file_ = directory_.files().open(directory_.file_path(header.sequence), OpenMode::write);
    header_ = header;
    codec_ = BlockCodec(header, directory_.keys(), directory_.file_path(header.sequence));
    written_ = synced_ = writeback_started_ = durable_size;
    file_has_records_ = false;
    described_set_.reset();
    described_.clear();
  }

  void add_records(std::string_view records, const std::shared_ptr<const SchemaSet>& schemas,
                   const BlockHeader& header) {
    const bool is_due =
        std::exchange(wants_new_file_, false) || position().offset >= options_.file_size;
    if (std::exchange(has_other_key_, false) || (file_has_records_ && is_due)) roll_over();
    if (schemas && schemas != described_set_) describe(schemas);
    add_block(header, records);
    file_has_records_ = true;
  }

  void roll_over() {
    const FileHeader next{header_.trail_id, header_.sequence + 1, appended_.end != position(),
                          appended_.resume, current_key()};
    add_block({.kind = BlockKind::end_of_file}, {});
    flush();
    file_->sync();
    failpoint("trail.rollover");
    const std::string bytes = encode_file_header(next);
    publish_file(directory_.files(), directory_.file_path(next.sequence), bytes);
    continue_file(next, bytes.size());
  }

  void describe(const std::shared_ptr<const SchemaSet>& schemas) {
    const std::string entries = encode_schemas(*schemas, described_);
    if (!entries.empty()) add_block({.kind = BlockKind::schemas}, entries);
    described_set_ = schemas;
  }

  void add_block(BlockHeader header, std::string_view payload) {
    if (const auto compressed = compress(payload)) {
      header.flags |= BlockHeader::kCompressed;
      payload = *compressed;
    }
    const uint64_t offset = position().offset;
    if (offset == synced_) header.flags |= BlockHeader::kFollowsSync;
    std::string encrypted;
    if (codec_.encrypts()) payload = encrypted = codec_.encrypt(offset, header, payload);
    header.stored_size = payload.size();
    header.stored_checksum = codec_.checksum(offset, payload);
    codec_.append_header(gathered_, offset, header);
    if (payload.size() >= kGatherSize) {
      flush();
      write(payload);
    } else {
      gathered_.append(payload);
      if (gathered_.size() >= kGatherSize) flush();
    }
  }

  /// Valid until the next call. Nullopt when the payload is better stored as it is.
  std::optional<std::string_view> compress(std::string_view payload) {
    if (!options_.compress || payload.size() < kMinCompressiblePayload ||
        payload.size() > kMaxCompressiblePayload) {
      return std::nullopt;
    }
    if (!compressor_) compressor_.reset(ZSTD_createCCtx());
    if (!compressor_) throw std::bad_alloc();
    if (compressed_.size() < payload.size()) compressed_.resize(payload.size());
    // Too little room is how zstd says that it would save nothing.
    const size_t size = ZSTD_compressCCtx(compressor_.get(), compressed_.data(), payload.size() - 1,
                                          payload.data(), payload.size(), kCompressionLevel);
    if (ZSTD_isError(size)) return std::nullopt;
    return std::string_view(compressed_.data(), size);
  }

  void flush() {
    write(gathered_);
    gathered_.clear();
  }

  void write(std::string_view bytes) {
    file_->write_at(written_, bytes);
    written_ += bytes.size();
    // Whole steps only: writing out the page that the next block extends would stall that write.
    const uint64_t settled = written_ - written_ % kWritebackStep;
    if (settled > writeback_started_) {
      file_->start_writeback(writeback_started_, settled - writeback_started_);
      writeback_started_ = settled;
    }
  }

  const Directory directory_;
  const TrailOptions options_;
  const std::unique_ptr<File> lock_;
  std::unique_ptr<File> end_file_;
  Boundary appended_;
  Boundary durable_;
  Landmark landmark_;
  bool interrupted_ = false;

  std::unique_ptr<File> file_;
  FileHeader header_;
  BlockCodec codec_;
  std::string gathered_;
  uint64_t written_ = 0;
  uint64_t writeback_started_ = 0;
  uint64_t synced_ = 0;
  bool file_has_records_ = false;
  bool wants_new_file_ = false;
  bool has_other_key_ = false;
  std::shared_ptr<const SchemaSet> described_set_;
  SchemaSet described_;

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor_{nullptr, ZSTD_freeCCtx};
  std::string compressed_;
};

}  // namespace

std::unique_ptr<TrailWriter> open_writer(Directory directory, const TrailOptions& options) {
  return std::make_unique<Writer>(std::move(directory), options);
}

}  // namespace strait::trail
