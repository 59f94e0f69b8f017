#include "transport/link.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <zstd.h>

#include <array>

#include "base/bytes.h"
#include "base/units.h"
#include "base/wait.h"

namespace strait::transport {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr size_t kHeaderSize = 6;
constexpr size_t kLargestFrame = 1 << 20;
constexpr size_t kQueueSize = 4 << 20;
constexpr size_t kFrameOverhead = 64;
constexpr size_t kSmallestCompressed = 256;
constexpr int kCompressionLevel = -1;
constexpr Duration kPingInterval = 250ms;
constexpr Duration kLinger = 2s;

constexpr char kPing = '.';
constexpr uint8_t kContinued = 1;
constexpr uint8_t kCompressed = 2;

std::string make_frame(char kind, uint8_t flags, std::string_view bytes) {
  std::string frame{kind, static_cast<char>(flags)};
  frame.reserve(kHeaderSize + bytes.size());
  append_big_endian(frame, static_cast<uint32_t>(bytes.size()));
  frame += bytes;
  return frame;
}

}  // namespace

Link::Link(Channel channel, Duration timeout, std::stop_token stop)
    : channel_(std::move(channel)),
      timeout_(timeout),
      stop_(std::move(stop)),
      doorbell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      header_(kHeaderSize, '\0') {
  if (!doorbell_) throw channel_.lost("this process has too many open files");
  thread_ = std::jthread([this](const std::stop_token& done) {
    try {
      move_bytes(done);
    } catch (const Error& error) {
      fail(error.cause());
    }
  });
}

Link::~Link() {
  thread_.request_stop();
  wake();
}

void Link::wake() const { eventfd_write(doorbell_.get(), 1); }

void Link::fail(const std::string& cause) {
  std::unique_lock lock(mutex_);
  if (!failure_) failure_ = channel_.lost(cause);
  changed_.notify_all();
  lock.unlock();
  failed_.request_stop();
}

void Link::send(char kind, std::string_view bytes, std::string_view tail) {
  for (; bytes.size() > kLargestFrame; bytes.remove_prefix(kLargestFrame))
    send_frame(kind, kContinued, bytes.substr(0, kLargestFrame));
  send_frame(kind, tail.empty() ? 0 : kContinued, bytes);
  if (!tail.empty()) send_frame(kind, 0, tail);
}

void Link::send_frame(char kind, uint8_t flags, std::string_view bytes) {
  if (traffic != nullptr) traffic->bytes += bytes.size();
  if (compresses && bytes.size() >= kSmallestCompressed) {
    if (!compressor_) compressor_.reset(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!compressor_) throw std::bad_alloc();
    compressed_.resize(kLargestFrame);
    // Too little room is how zstd says that it would save nothing.
    const size_t size = ZSTD_compressCCtx(compressor_.get(), compressed_.data(), bytes.size() - 1,
                                          bytes.data(), bytes.size(), kCompressionLevel);
    if (ZSTD_isError(size) == 0) {
      bytes = {compressed_.data(), size};
      flags |= kCompressed;
    }
  }
  if (traffic != nullptr) traffic->wire_bytes += bytes.size();
  queue(make_frame(kind, flags, bytes));
}

void Link::queue(std::string frame) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, stop_, [&] { return failure_ || outgoing_size_ < kQueueSize; }))
    throw Stopped();
  if (failure_) throw Error(*failure_);
  outgoing_size_ += frame.size();
  outgoing_.push_back(std::move(frame));
  if (outgoing_.size() == 1) wake();
}

std::string Link::expand(std::string_view bytes) {
  const uint64_t size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size > std::min<uint64_t>(kLargestFrame, limit_)) throw channel_.lost("a frame is too large");
  if (!expander_) expander_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!expander_) throw std::bad_alloc();
  std::string expanded;
  expanded.reserve(size + kFrameOverhead);
  expanded.resize(size);
  if (ZSTD_decompressDCtx(expander_.get(), expanded.data(), size, bytes.data(), bytes.size()) !=
      size)
    throw channel_.lost("a frame does not expand");
  return expanded;
}

std::optional<Packet> Link::receive_within(Duration timeout) {
  const Instant deadline = steady_clock::now() + timeout;
  for (;;) {
    std::unique_lock lock(mutex_);
    const auto is_ready = [&] { return failure_ || !incoming_.empty(); };
    if (timeout > Duration::zero()) changed_.wait_until(lock, stop_, deadline, is_ready);
    throw_if_stopped(stop_);
    if (!is_ready()) return std::nullopt;
    if (incoming_.empty()) throw Error(*failure_);
    Frame frame = std::move(incoming_.front());
    incoming_.pop_front();
    if (incoming_size_ >= kQueueSize) wake();
    incoming_size_ -= frame.bytes.size() + kFrameOverhead;
    lock.unlock();

    if ((frame.flags & kCompressed) != 0) frame.bytes = expand(frame.bytes);
    if (partial_.bytes.size() + frame.bytes.size() > limit_)
      throw channel_.lost("a packet is too large");
    if (partial_.bytes.empty()) {
      partial_ = {frame.kind, std::move(frame.bytes)};
    } else {
      partial_.bytes += frame.bytes;
    }
    if ((frame.flags & kContinued) == 0) return std::exchange(partial_, {});
    if (timeout > Duration::zero() && steady_clock::now() >= deadline) return std::nullopt;
  }
}

Packet Link::receive() {
  for (;;) {
    if (std::optional<Packet> packet = receive_within(1h)) return std::move(*packet);
  }
}

bool Link::has_input() {
  const std::lock_guard lock(mutex_);
  return !incoming_.empty();
}

void Link::linger() try {
  for (const Instant end = steady_clock::now() + kLinger; steady_clock::now() < end;)
    std::ignore = receive_within(kLinger);
} catch (const Error&) {
  return;
}

bool Link::write_some() {
  if (written_ == writing_.size()) {
    const std::lock_guard lock(mutex_);
    if (outgoing_.empty()) return false;
    writing_ = std::move(outgoing_.front());
    outgoing_.pop_front();
    if (outgoing_size_ >= kQueueSize) changed_.notify_all();
    outgoing_size_ -= writing_.size();
    written_ = 0;
  }
  const size_t before = written_;
  while (written_ < writing_.size()) {
    const size_t count = channel_.write(std::string_view(writing_).substr(written_));
    if (count == 0) break;
    written_ += count;
  }
  return written_ > before;
}

bool Link::read_some() {
  const bool in_header = read_ < kHeaderSize;
  const size_t count = channel_.read(in_header ? std::span(header_).subspan(read_)
                                               : std::span(body_).subspan(read_ - kHeaderSize));
  read_ += count;
  if (read_ < kHeaderSize) return count > 0;
  const auto flags = static_cast<uint8_t>(header_[1]);
  if (in_header) {
    const auto size = ByteReader(std::string_view(header_).substr(2)).big_endian<uint32_t>();
    if (size > std::min<uint64_t>(kLargestFrame, limit_))
      throw channel_.lost("a frame is too large");
    if (flags > (kContinued | kCompressed)) throw channel_.lost("a frame has unknown flags");
    body_.reserve(size + kFrameOverhead);  // A short tail may be added.
    body_.resize(size);
  }
  if (read_ < kHeaderSize + body_.size()) return count > 0;
  read_ = 0;
  if (header_[0] == kPing) return true;
  const std::lock_guard lock(mutex_);
  incoming_size_ += body_.size() + kFrameOverhead;
  incoming_.push_back({header_[0], flags, std::exchange(body_, {})});
  // A short tail follows at once, and is not worth a wake-up of its own.
  if ((flags & kContinued) == 0 || incoming_size_ >= kLargestFrame) changed_.notify_all();
  return true;
}

void Link::move_bytes(const std::stop_token& done) {
  Instant last_heard = steady_clock::now();
  Instant last_spoke = last_heard;
  const auto has_room = [&] {
    const std::lock_guard lock(mutex_);
    return incoming_size_ < kQueueSize;
  };
  while (!done.stop_requested()) {
    const bool reads = has_room();
    const bool has_read = reads && read_some();
    bool has_written = false;
    try {
      has_written = write_some();
    } catch (const Error&) {
      while (has_room() && read_some()) continue;  // The other end may have said why it left.
      throw;
    }
    const Instant now = steady_clock::now();
    if (has_read || !reads) last_heard = now;
    if (has_written) last_spoke = now;
    if (now - last_heard > timeout_) {
      throw channel_.lost(fmt::format(
          "nothing came for {}", format_seconds(std::chrono::duration<double>(timeout_).count())));
    }
    const bool is_blocked = written_ < writing_.size();
    if (!is_blocked && now - last_spoke >= kPingInterval) {
      writing_ = make_frame(kPing, 0, {});
      written_ = 0;
    } else if (!has_read && !has_written) {
      const auto events = static_cast<int16_t>((reads ? POLLIN : 0) | (is_blocked ? POLLOUT : 0));
      std::array<pollfd, 2> watched{
          {{events != 0 ? channel_.descriptor() : -1, events, 0}, {doorbell_.get(), POLLIN, 0}}};
      poll(watched.data(), watched.size(), static_cast<int>(kPingInterval / 1ms));
      eventfd_t rings = 0;
      if (watched[1].revents != 0) eventfd_read(doorbell_.get(), &rings);
    }
  }
}

}  // namespace strait::transport
