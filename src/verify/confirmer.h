#pragma once

#include <condition_variable>
#include <deque>

#include "verify/pace.h"
#include "verify/tally.h"

namespace strait {

/// Keys that may be out of sync.
struct Suspects {
  Range* range = nullptr;
  std::vector<std::string> keys;
  std::vector<uint64_t> fingerprints;  ///< From the last reading; none before the first.
  int readings = 0;
  bool may_have_changed_unseen = false;
  UnixMicros read_at = 0;
  Position source_position;

  [[nodiscard]] size_t bytes() const;
};

/// Reads suspects again until each is in sync, out of sync or given up as in flight. Thread-safe.
///
/// A key is out of sync when two readings show the same difference, neither side wrote it between
/// them, and replication had caught up with the first before the second began. Under a pipeline, a
/// key that keeps changing gets an exact reading instead.
class Confirmer {
 public:
  Confirmer(const CompareContext& context, const CompareOptions& options, Follower& follower,
            Tally& tally, Pace& pace);

  /// Takes the first reading with the caller's connections, and queues the keys that still differ.
  /// Waits while the queue is full.
  void submit(Range& range, std::vector<std::string> keys, Sides& sides,
              const std::stop_token& stop);

  /// The next batch, or nullopt once the queue is closed and no more can come. Call done() after.
  [[nodiscard]] std::optional<Suspects> take(const std::stop_token& stop);
  void settle(Suspects suspects, Sides& sides, const std::stop_token& stop);
  void done();

  void close();

  /// What the suspects are waiting for, in words; empty when there are none.
  [[nodiscard]] std::string describe_wait();

 private:
  void read(Suspects suspects, bool exactly, Sides& sides, const std::stop_token& stop);
  void judge(const Suspects& suspects, const Reading& reading, bool exact);
  void push(Suspects suspects);

  const CompareContext& context_;
  const CompareOptions& options_;
  Follower& follower_;
  Tally& tally_;
  Pace& pace_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Suspects> queue_;
  size_t queued_bytes_ = 0;
  size_t taken_ = 0;
  bool closed_ = false;
  std::atomic<int64_t> unsettled_keys_ = 0;
  std::atomic<UnixMicros> waiting_until_ = 0;
};

/// Gathers keys of one range into batches for a Confirmer.
class SuspectBatcher {
 public:
  SuspectBatcher(Confirmer& confirmer, Range& range, Sides& sides, std::stop_token stop)
      : confirmer_(confirmer), range_(range), sides_(sides), stop_(std::move(stop)) {}

  void add(std::string_view key) {
    keys_.emplace_back(key);
    bytes_ += key.size();
    if (keys_.size() >= kMostKeys || bytes_ >= kMostBytes) flush();
  }

  void flush() {
    bytes_ = 0;
    if (!keys_.empty()) confirmer_.submit(range_, std::exchange(keys_, {}), sides_, stop_);
  }

 private:
  static constexpr size_t kMostKeys = 20'000;
  static constexpr size_t kMostBytes = 2 << 20;

  Confirmer& confirmer_;
  Range& range_;
  Sides& sides_;
  std::stop_token stop_;
  std::vector<std::string> keys_;
  size_t bytes_ = 0;
};

}  // namespace strait
