#include "connectors/postgresql/source/spool.h"

#include <algorithm>

#include "base/error.h"

namespace strait::postgresql {
namespace {

constexpr size_t kBufferSize = 512 << 10;
constexpr size_t kHeaderSize = sizeof(uint64_t) + sizeof(uint32_t);

}  // namespace

void Spool::append(uint32_t subtransaction, std::string_view records) {
  append_big_endian<uint64_t>(unwritten_, records.size());
  append_big_endian(unwritten_, subtransaction);
  unwritten_.append(records);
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

void Spool::replay(const FindAborted& find_aborted, ChunkBuilder& out) {
  const auto frame_size = [](std::string_view bytes) {
    return kHeaderSize + ByteReader(bytes).big_endian<uint64_t>();
  };
  const uint64_t wanted = std::max<uint64_t>(kBufferSize, frame_size(read(replayed_, kHeaderSize)));
  const std::string bytes = read(replayed_, std::min(wanted, size_ - replayed_));
  std::vector<std::pair<uint32_t, std::string_view>> frames;
  std::set<uint32_t> writers;
  for (ByteReader rest(bytes);
       rest.rest().size() >= kHeaderSize && frame_size(rest.rest()) <= rest.rest().size();) {
    const auto size = rest.big_endian<uint64_t>();
    const auto writer = rest.big_endian<uint32_t>();
    frames.emplace_back(writer, rest.bytes(size));
    writers.insert(writer);
    replayed_ += kHeaderSize + size;
  }
  const std::set<uint32_t> aborted = find_aborted(writers);
  for (const auto& [writer, records] : frames) {
    if (!aborted.contains(writer)) out.append_encoded(records);
  }
}

}  // namespace strait::postgresql
