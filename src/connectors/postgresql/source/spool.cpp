#include "connectors/postgresql/source/spool.h"

#include <algorithm>

#include "base/error.h"

namespace strait::postgresql {
namespace {

constexpr size_t kBufferSize = 512 << 10;
constexpr size_t kHeaderSize = sizeof(uint64_t);
constexpr size_t kTrailerSize = sizeof(uint64_t) + sizeof(uint32_t);

/// Transaction numbers wrap around.
bool began_before(uint32_t a, uint32_t b) { return static_cast<int32_t>(a - b) < 0; }

}  // namespace

void Spool::append(uint32_t subtransaction, std::string_view records) {
  append_big_endian<uint64_t>(unwritten_, records.size());
  unwritten_.append(records);
  append_big_endian<uint64_t>(unwritten_, records.size());
  append_big_endian(unwritten_, subtransaction);
  if (unwritten_.size() >= kBufferSize) flush();
}

void Spool::flush() {
  file_->write_at(size_, unwritten_);
  size_ += unwritten_.size();
  std::string().swap(unwritten_);
}

std::string Spool::read(uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  ensure(file_->read_at(offset, bytes) == size, "a spool holds all that was written to it");
  return bytes;
}

void Spool::roll_back(uint32_t subtransaction) {
  while (size_ > 0) {
    const std::string bytes = read(size_ - kTrailerSize, kTrailerSize);
    ByteReader trailer(bytes);
    const auto records_size = trailer.big_endian<uint64_t>();
    if (began_before(trailer.big_endian<uint32_t>(), subtransaction)) break;
    size_ -= kHeaderSize + records_size + kTrailerSize;
  }
}

void Spool::replay(ChunkBuilder& out) {
  const auto frame_size = [](std::string_view bytes) {
    return kHeaderSize + ByteReader(bytes).big_endian<uint64_t>() + kTrailerSize;
  };
  const uint64_t wanted = std::max<uint64_t>(kBufferSize, frame_size(read(replayed_, kHeaderSize)));
  const std::string bytes = read(replayed_, std::min(wanted, size_ - replayed_));
  std::string_view rest = bytes;
  while (rest.size() >= kHeaderSize && frame_size(rest) <= rest.size()) {
    const size_t size = frame_size(rest);
    out.append_encoded(rest.substr(kHeaderSize, size - kHeaderSize - kTrailerSize));
    rest.remove_prefix(size);
    replayed_ += size;
  }
}

}  // namespace strait::postgresql
