#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "transport/channel.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace strait::transport {

struct Packet {
  char kind = 0;
  std::string bytes;
};

/// Of all that one end has sent, however many links it took.
struct Traffic {
  std::atomic<uint64_t> bytes = 0;
  std::atomic<uint64_t> wire_bytes = 0;  ///< After compression.
};

/// Packets in both directions, as docs/network.md specifies them. A thread of its own moves the
/// bytes, and shows the other end that this one lives, however long its user is held up.
///
/// One thread may send while another receives. Methods throw a transient Error, or Stopped.
class Link {
 public:
  /// What may arrive until raise_limit().
  static constexpr uint64_t kFirstLimit = 64 << 10;

  /// It fails after `timeout` without a sign of life.
  Link(Channel channel, Duration timeout, std::stop_token stop);
  ~Link();

  /// Waits only while much is unsent. `tail` follows the bytes.
  void send(char kind, std::string_view bytes, std::string_view tail = {});

  /// What arrived before a failure is returned first.
  [[nodiscard]] Packet receive();
  [[nodiscard]] std::optional<Packet> receive_within(Duration timeout);
  [[nodiscard]] bool has_input();

  /// Gives the other end a moment to read what was sent, since closing could destroy that.
  void linger();

  /// For an end that is known: packets as large as the largest row.
  void raise_limit() { limit_ = uint64_t{5} << 30; }

  /// Ends it, from any thread.
  void fail(const std::string& cause);

  /// Fires when it fails, for work that nobody will then ask about.
  [[nodiscard]] std::stop_token failed() const { return failed_.get_token(); }

  [[nodiscard]] const Channel& channel() const { return channel_; }
  [[nodiscard]] const std::stop_token& stop() const { return stop_; }

  bool compresses = false;
  Traffic* traffic = nullptr;

 private:
  using Instant = std::chrono::steady_clock::time_point;

  struct Frame {
    char kind = 0;
    uint8_t flags = 0;
    std::string bytes;
  };

  void send_frame(char kind, uint8_t flags, std::string_view bytes);
  void queue(std::string frame);
  [[nodiscard]] std::string expand(std::string_view bytes);
  void wake() const;

  // On the link's thread.
  void move_bytes(const std::stop_token& done);
  bool write_some();
  bool read_some();

  Channel channel_;
  const Duration timeout_;
  const std::stop_token stop_;
  std::stop_source failed_;
  const Descriptor doorbell_;
  std::atomic<uint64_t> limit_ = kFirstLimit;
  std::shared_ptr<ZSTD_CCtx_s> compressor_;
  std::shared_ptr<ZSTD_DCtx_s> expander_;
  std::string compressed_;
  Packet partial_;

  std::mutex mutex_;  ///< Guards the queues and the failure.
  std::condition_variable_any changed_;
  std::deque<std::string> outgoing_;
  std::deque<Frame> incoming_;
  size_t outgoing_size_ = 0;
  size_t incoming_size_ = 0;
  std::optional<Error> failure_;

  std::string writing_;
  size_t written_ = 0;
  std::string header_;
  std::string body_;
  size_t read_ = 0;  ///< Of the header, and then of the body too.
  std::jthread thread_;
};

}  // namespace strait::transport
