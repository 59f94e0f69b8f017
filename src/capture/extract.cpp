#include "capture/extract.h"

#include "base/failpoint.h"
#include "base/task_group.h"
#include "capture/chunk_queue.h"

namespace strait {
namespace {

using namespace std::chrono_literals;

constexpr size_t kQueueSize = 8 << 20;

/// A chunk this large means a backlog, when it pays to wait a moment and sync more at once.
constexpr size_t kBusyChunkSize = 128 << 10;
constexpr Duration kLinger = 10ms;
constexpr size_t kMostUnsyncedBytes = 4 << 20;

class TrailFiller {
 public:
  TrailFiller(const ExtractContext& context, ChangeStream& stream)
      : context_(context), stream_(stream) {}

  void run(ChunkQueue& queue, const std::stop_token& stop) {
    for (Duration patience = 1h;;) {
      const std::optional<Chunk> chunk = queue.pop(patience);
      if (chunk) append(*chunk);
      if (has_boundary_ && (!chunk || unsynced_ >= kMostUnsyncedBytes)) sync(stop);
      patience = 1h;
      if (has_boundary_) patience = chunk->records.size() >= kBusyChunkSize ? kLinger : 0ms;
    }
  }

 private:
  void append(const Chunk& chunk) {
    context_.trail.append(chunk);
    unsynced_ += chunk.records.size();
    has_boundary_ |= chunk.committed_size > 0;
    RecordReader records(chunk);
    while (const Record* record = records.next()) {
      switch (record->kind) {
        case RecordKind::insert:
        case RecordKind::update:
        case RecordKind::remove:
        case RecordKind::truncate: ++open_changes_; break;
        case RecordKind::commit:
          batch_.transactions += open_changes_ > 0 ? 1 : 0;
          batch_.changes += std::exchange(open_changes_, 0);
          break;
        default: break;
      }
    }
  }

  void sync(const std::stop_token& stop) {
    context_.trail.sync();
    batch_.resume = context_.trail.durable_resume();
    failpoint("capture.before_acknowledge");
    stream_.acknowledge(batch_.resume);
    failpoint("capture.after_acknowledge");
    context_.on_durable(std::exchange(batch_, {}), stop);
    unsynced_ = 0;
    has_boundary_ = false;
  }

  const ExtractContext& context_;
  ChangeStream& stream_;
  CapturedBatch batch_;
  uint64_t open_changes_ = 0;
  size_t unsynced_ = 0;
  bool has_boundary_ = false;
};

}  // namespace

void run_extract(const ExtractContext& context, const std::stop_token& stop) {
  std::unique_ptr<ChangeStream> stream;
  std::optional<ChunkQueue> queue;
  TaskGroup tasks(stop);
  const std::stop_token token = tasks.token();
  stream = context.open_source(token)->stream(context.trail.durable_resume());
  queue.emplace(kQueueSize, token);

  // The first heartbeat precedes the first read, so that it marks the end of the backlog.
  const auto send_heartbeat = [&] { stream->send_heartbeat({context.run, context.clock.now()}); };
  send_heartbeat();
  tasks.spawn([&] {
    for (;;) {
      context.heartbeat_now.sleep(kHeartbeatInterval, token);
      send_heartbeat();
    }
  });
  tasks.spawn([&] {
    for (;;) queue->push(stream->read());
  });
  tasks.spawn([&] { TrailFiller(context, *stream).run(*queue, token); });
  tasks.join();
  throw Stopped();
}

}  // namespace strait
