#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "base/wait.h"
#include "model/chunk.h"

namespace strait {

/// Passes chunks from one thread to another, holding a bounded number of bytes. Methods that wait
/// throw Stopped.
class ChunkQueue {
 public:
  ChunkQueue(size_t capacity, std::stop_token stop) : capacity_(capacity), stop_(std::move(stop)) {}

  void push(Chunk chunk) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop_, [&] { return size_ < capacity_; })) throw Stopped();
    size_ += chunk.records.size();
    chunks_.push_back(std::move(chunk));
    lock.unlock();
    changed_.notify_all();
  }

  /// Nullopt when nothing came within `timeout`.
  std::optional<Chunk> pop(Duration timeout) {
    std::unique_lock lock(mutex_);
    if (timeout > Duration::zero()) {
      changed_.wait_for(lock, stop_, timeout, [&] { return !chunks_.empty(); });
    }
    throw_if_stopped(stop_);
    if (chunks_.empty()) return std::nullopt;
    Chunk chunk = std::move(chunks_.front());
    chunks_.pop_front();
    size_ -= chunk.records.size();
    changed_.notify_all();
    return chunk;
  }

 private:
  const size_t capacity_;
  const std::stop_token stop_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Chunk> chunks_;
  size_t size_ = 0;
};

}  // namespace strait
