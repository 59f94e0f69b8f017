#include "trail/limited_writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/log.h"
#include "base/units.h"

namespace strait {
namespace {

using namespace std::chrono_literals;

/// So that there are older files for a purge to take.
constexpr uint64_t kFilesInLimit = 4;
constexpr uint64_t kMostBetweenChecks = 8 << 20;

class LimitedWriter final : public TrailWriter {
 public:
  LimitedWriter(const FileTrail& trail, const TrailOptions& options, const DiskLimit& limit,
                std::function<void(bool)> on_pause, std::stop_token stop)
      : trail_(trail),
        writer_(trail.open_writer(options)),
        limit_(limit),
        step_(std::min(kMostBetweenChecks, options.file_size / 2)),
        unchecked_(step_),
        on_pause_(std::move(on_pause)),
        stop_(std::move(stop)) {}

  const std::string& trail_id() const override { return writer_->trail_id(); }
  const Position& durable_resume() const override { return writer_->durable_resume(); }
  TrailPosition durable_end() const override { return writer_->durable_end(); }
  const Landmark& landmark() const override { return writer_->landmark(); }
  void start_new_file() override { writer_->start_new_file(); }
  void sync() override { writer_->sync(); }

  void append(const Chunk& chunk) override {
    unchecked_ += chunk.records.size();
    if (unchecked_ >= step_) wait_for_room(chunk.records.size());
    writer_->append(chunk);
  }

 private:
  /// Empty when there is room.
  std::string lack_of_room(uint64_t wanted) {
    const trail::Directory& directory = trail_.directory();
    const uint64_t free = directory.files().free_space(parent_directory(directory.trail_path()));
    if (free < limit_.least_free + wanted) {
      return fmt::format("its disk has {} free, and MINFREEMEGABYTES keeps {}", format_size(free),
                         format_size(limit_.least_free));
    }
    if (limit_.most_bytes == UINT64_MAX || trail_.disk_size() <= limit_.most_bytes) return {};
    // Only the durable end tells a backlog from one large transaction, of which no file can go.
    writer_->sync();
    if (directory.sequences().at(0) >= durable_end().sequence) return {};
    return fmt::format("it has reached MAXTRAILMEGABYTES, {}", format_size(limit_.most_bytes));
  }

  void wait_for_room(uint64_t wanted) {
    unchecked_ = 0;
    const std::string lack = lack_of_room(wanted);
    if (lack.empty()) return;
    writer_->sync();
    const std::string& path = trail_.directory().trail_path();
    log::warn(
        fmt::format("writing to {} is paused: {}. It goes on once files are purged", path, lack));
    on_pause_(true);
    const std::shared_ptr<void> on_leaving(nullptr, [&](void*) { on_pause_(false); });
    while (!lack_of_room(wanted).empty()) system_clock().sleep(200ms, stop_);
    log::info(fmt::format("writing to {} goes on", path));
  }

  FileTrail trail_;
  std::unique_ptr<TrailWriter> writer_;
  DiskLimit limit_;
  uint64_t step_;
  uint64_t unchecked_;
  std::function<void(bool)> on_pause_;
  std::stop_token stop_;
};

}  // namespace

std::unique_ptr<TrailWriter> open_limited_writer(const FileTrail& trail, TrailOptions options,
                                                 const DiskLimit& limit,
                                                 std::function<void(bool)> on_pause,
                                                 std::stop_token stop) {
  options.file_size = std::min(options.file_size, limit.most_bytes / kFilesInLimit);
  return std::make_unique<LimitedWriter>(trail, options, limit, std::move(on_pause),
                                         std::move(stop));
}

}  // namespace strait
