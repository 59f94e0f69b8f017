#include "connectors/mysql/binlog/event_spool.h"

#include <utility>

#include "base/error.h"
#include "connectors/mysql/binlog/wire.h"

namespace strait::mysql {
namespace {

constexpr size_t kMostInMemory = 1 << 20;
constexpr size_t kFrameHeaderSize = 8;

}  // namespace

void EventSpool::append(const Event& event) {
  append_big_endian(tail_, uint64_t{event.body.size()} << 32 | uint64_t{event.flags} << 8 |
                               static_cast<uint8_t>(event.type));
  if (tail_.size() + event.body.size() <= kMostInMemory) {
    tail_.append(event.body);
    return;
  }
  spill(tail_);
  tail_.clear();
  spill(event.body);
}

void EventSpool::spill(std::string_view bytes) {
  if (!file_) file_ = files_->open(directory_, OpenMode::scratch);
  file_->write_at(spilled_, bytes);
  spilled_ += bytes.size();
}

void EventSpool::truncate(uint64_t size) {
  spilled_ = std::min(spilled_, size);
  tail_.resize(size - spilled_);
}

void EventSpool::clear() {
  if (file_) std::string().swap(window_);
  file_.reset();
  tail_.clear();
  spilled_ = read_ = window_start_ = 0;
}

/// No frame lies partly in the file and partly in memory.
std::string_view EventSpool::read(size_t size) {
  const uint64_t start = std::exchange(read_, read_ + size);
  if (start >= spilled_) return std::string_view(tail_).substr(start - spilled_, size);
  if (start < window_start_ || start + size > window_start_ + window_.size()) {
    window_start_ = start;
    window_.resize(std::min<uint64_t>(std::max(size, kMostInMemory), spilled_ - start));
    ensure(file_->read_at(start, window_) == window_.size(),
           "a spool holds all that was written to it");
  }
  return std::string_view(window_).substr(start - window_start_, size);
}

std::optional<Event> EventSpool::next() {
  if (read_ == size()) return std::nullopt;
  const auto header = ByteReader(read(kFrameHeaderSize)).big_endian<uint64_t>();
  return Event{.type = static_cast<EventType>(header),
               .flags = static_cast<uint16_t>(header >> 8),
               .body = read(header >> 32)};
}

}  // namespace strait::mysql
