#include "verify/evidence/sealed_files.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/crypto.h"
#include "base/error.h"

namespace strait {
namespace {

constexpr std::string_view kSealMagic = "StraitSealed";
constexpr char kSealVersion = 1;
constexpr size_t kSaltSize = 16;
constexpr size_t kLongestHeader = 1024;
constexpr size_t kLargestPiece = 1 << 20;
constexpr size_t kSealOverhead = 28;  // The nonce and the tag.

/// A header, then pieces, each behind its size. A piece's key comes from the header, and its number
/// is authenticated. An empty piece ends the file.
class SealedFile final : public File {
 public:
  /// Starts an empty file.
  SealedFile(std::unique_ptr<File> raw, std::string path, TrailKeys& keys, const std::string& key)
      : raw_(std::move(raw)), path_(std::move(path)) {
    const std::string version = keys.current_version(key);
    header_ = std::string(kSealMagic) + kSealVersion + crypto::random_bytes(kSaltSize);
    append_sized(header_, version);
    key_ = crypto::derive_key(keys.secret(version), header_);
  }

  /// Reads one as far as its pieces are whole.
  SealedFile(std::unique_ptr<File> raw, std::string path, TrailKeys& keys)
      : raw_(std::move(raw)), path_(std::move(path)) {
    read_header(keys);
    const uint64_t end = raw_->size();
    for (std::string field(sizeof(uint32_t), '\0'); raw_size_ + field.size() <= end;) {
      raw_->read_at(raw_size_, field);
      const size_t size = ByteReader(field).big_endian<uint32_t>();
      if (size > kLargestPiece) throw altered();
      if (raw_size_ + field.size() + size + kSealOverhead > end) break;
      add_piece(size);
    }
  }

  void require_intact() {
    for (size_t i = 0; i < pieces_.size(); ++i) decrypted(i);
    if (pieces_.empty() || pieces_.back().size > 0 || raw_size_ != raw_->size()) throw altered();
  }

  uint64_t size() override { return size_; }

  size_t read_at(uint64_t offset, std::span<char> out) override {
    size_t done = 0;
    while (done < out.size() && offset + done < size_) {
      const auto piece = std::ranges::upper_bound(pieces_, offset + done, {}, &Piece::start) - 1;
      done += decrypted(piece - pieces_.begin())
                  .copy(&out[done], out.size() - done, offset + done - piece->start);
    }
    return done;
  }

  void write_at(uint64_t offset, std::string_view bytes) override {
    ensure(offset == size_, "an encrypted file is only appended to");
    for (size_t at = 0; at < bytes.size(); at += kLargestPiece)
      append(bytes.substr(at, kLargestPiece));
  }

  void sync() override {
    append({});
    raw_->sync();
  }

  void truncate(uint64_t /*size*/) override { ensure(false, "an encrypted file is never cut"); }
  bool try_lock() override { return raw_->try_lock(); }
  bool is_locked() override { return raw_->is_locked(); }

 private:
  struct Piece {
    uint64_t start;
    uint64_t raw_start;
    size_t size;
  };

  [[nodiscard]] Error altered() const {
    return {"cannot read " + path_, "it was changed or cut short after it was written",
            "restore it from a backup"};
  }

  void read_header(TrailKeys& keys) try {
    std::string start(kLongestHeader, '\0');
    start.resize(raw_->read_at(0, start));
    ByteReader reader(start);
    reader.bytes(kSealMagic.size());
    if (reader.byte() != kSealVersion) {
      throw Error("cannot read " + path_, "it is of a later format, or was changed",
                  "run the release of Strait that wrote it");
    }
    reader.bytes(kSaltSize);
    const std::string version(reader.sized());
    raw_size_ = start.size() - reader.rest().size();
    key_ = crypto::derive_key(keys.secret(version), start.substr(0, raw_size_));
  } catch (const MalformedBytes&) {
    throw altered();
  }

  void add_piece(size_t size) {
    pieces_.push_back({size_, raw_size_ + sizeof(uint32_t), size});
    size_ += size;
    raw_size_ += sizeof(uint32_t) + size + kSealOverhead;
  }

  void append(std::string_view plain) {
    if (raw_size_ == 0) {
      raw_->write_at(0, header_);
      raw_size_ = header_.size();
    }
    std::string bytes;
    append_big_endian(bytes, static_cast<uint32_t>(plain.size()));
    bytes += crypto::encrypt(key_, std::to_string(pieces_.size()), plain);
    raw_->write_at(raw_size_, bytes);
    add_piece(plain.size());
  }

  const std::string& decrypted(size_t index) {
    if (index == held_index_) return held_;
    std::string sealed(pieces_[index].size + kSealOverhead, '\0');
    raw_->read_at(pieces_[index].raw_start, sealed);
    auto plain = crypto::decrypt(key_, std::to_string(index), sealed);
    if (!plain) throw altered();
    held_index_ = index;
    return held_ = std::move(*plain);
  }

  std::unique_ptr<File> raw_;
  std::string path_;
  std::string header_;
  std::string key_;
  std::vector<Piece> pieces_;
  uint64_t size_ = 0;
  uint64_t raw_size_ = 0;
  size_t held_index_ = SIZE_MAX;
  std::string held_;
};

class SealingFileSystem final : public FileSystem {
 public:
  SealingFileSystem(FileSystem& files, std::shared_ptr<TrailKeys> keys, std::string key)
      : files_(files), keys_(std::move(keys)), key_(std::move(key)) {}

  std::unique_ptr<File> open(const std::string& path, OpenMode mode) override {
    auto raw = files_.open(path, mode);
    if (mode == OpenMode::read && is_sealed(*raw))
      return std::make_unique<SealedFile>(std::move(raw), path, *keys_);
    if (mode != OpenMode::write || key_.empty()) return raw;
    ensure(raw->size() == 0, "an encrypted file is written once");
    return std::make_unique<SealedFile>(std::move(raw), path, *keys_, key_);
  }

  std::unique_ptr<FileWatch> watch(const std::string& path) override { return files_.watch(path); }
  bool exists(const std::string& path) override { return files_.exists(path); }
  std::vector<std::string> list(const std::string& path) override { return files_.list(path); }
  void create_directories(const std::string& path) override { files_.create_directories(path); }
  void rename(const std::string& from, const std::string& to) override { files_.rename(from, to); }
  void remove(const std::string& path) override { files_.remove(path); }
  void sync_directory(const std::string& path) override { files_.sync_directory(path); }
  uint64_t free_space(const std::string& path) override { return files_.free_space(path); }

 private:
  FileSystem& files_;
  std::shared_ptr<TrailKeys> keys_;
  std::string key_;
};

}  // namespace

std::unique_ptr<FileSystem> sealing(FileSystem& files, std::shared_ptr<TrailKeys> keys,
                                    std::string key) {
  return std::make_unique<SealingFileSystem>(files, std::move(keys), std::move(key));
}

bool is_sealed(File& raw) {
  std::string start(kSealMagic.size(), '\0');
  raw.read_at(0, start);
  return start == kSealMagic;
}

void require_intact(FileSystem& files, const std::string& path, TrailKeys& keys) {
  SealedFile(files.open(path, OpenMode::read), path, keys).require_intact();
}

}  // namespace strait
