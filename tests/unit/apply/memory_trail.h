#pragma once

#include <vector>

#include "base/error.h"
#include "trail/trail.h"

namespace strait::testing {

/// A trail whose blocks are exactly the chunks added, so that a test decides where batches end.
class MemoryTrail final : public TrailReader {
 public:
  void add(Chunk chunk) { chunks_.push_back(std::move(chunk)); }

  [[nodiscard]] const std::string& trail_id() const override { return id_; }
  void seek(TrailPosition position) override { next_ = position.offset; }

  std::optional<TrailBlock> next() override {
    if (next_ == chunks_.size()) return std::nullopt;
    const uint64_t block = next_++;
    return TrailBlock{{0, block}, {0, next_}, chunks_.at(block)};
  }

  void wait(const std::stop_token& /*stop*/) override {
    ensure(false, "no test waits for a block");
  }

  [[nodiscard]] std::string locate(TrailPosition position) const override {
    return "block " + std::to_string(position.offset);
  }

 private:
  std::string id_ = "trail";
  std::vector<Chunk> chunks_;
  uint64_t next_ = 0;
};

}  // namespace strait::testing
