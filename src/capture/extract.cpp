#include "capture/extract.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/failpoint.h"
#include "base/task_group.h"
#include "capture/chunk_queue.h"
#include "mapping/chunk_mapper.h"

namespace strait {
namespace {

using namespace std::chrono_literals;

constexpr size_t kQueueSize = 8 << 20;

/// A chunk this large means a backlog, when it pays to wait a moment and sync more at once.
constexpr size_t kBusyChunkSize = 128 << 10;
constexpr Duration kLinger = 10ms;
constexpr size_t kMostUnsyncedBytes = 4 << 20;

Position earliest_resume(const ExtractContext& context) {
  return std::ranges::min(context.trails, {}, &TrailWriter::durable_resume)->durable_resume();
}

std::string_view first_transaction(std::string_view records, const SchemaSet* schemas) {
  RecordReader reader(records, schemas);
  while (const Record* record = reader.next()) {
    if (record->kind == RecordKind::commit) break;
  }
  return records.substr(0, records.size() - reader.rest().size());
}

DiscardOptions numbered(DiscardOptions options, size_t trail) {
  if (trail > 0 && !options.path.empty()) options.path += fmt::format("-{}", trail + 1);
  return options;
}

/// One trail, and what leads into it.
struct Outlet {
  Outlet(const ExtractContext& context, size_t index)
      : trail(*context.trails[index]),
        discards(context.files, numbered(context.discards, index), trail.trail_id(),
                 trail.durable_resume()),
        mapper(context.rules, index, context.tables, context.environment, discards) {
    mapper.start_at(trail.durable_resume());
  }

  TrailWriter& trail;
  DiscardFile discards;
  ChunkMapper mapper;
  uint64_t open_changes = 0;
};

class TrailFiller {
 public:
  TrailFiller(const ExtractContext& context, ChangeStream& stream, std::stop_token stop)
      : context_(context), stream_(stream), stop_(std::move(stop)) {
    for (size_t index = 0; index < context.trails.size(); ++index)
      outlets_.emplace_back(context, index);
    maps_ = outlets_.size() > 1 || !outlets_.front().mapper.changes_nothing();
    in_step_ = outlets_.size() > 1 &&
               std::ranges::any_of(context.rules.rules,
                                   [](const TableRule& rule) { return !rule.events.empty(); });
  }

  void run(ChunkQueue& queue) {
    for (Duration patience = 1h; goes_on_;) {
      std::optional<Chunk> chunk = queue.pop(patience);
      const bool is_busy = chunk && chunk->records.size() >= kBusyChunkSize;
      if (chunk) take(std::move(*chunk));
      if (goes_on_ && has_boundary_ && (!chunk || unsynced_ >= kMostUnsyncedBytes)) sync();
      patience = !has_boundary_ ? 1h : is_busy ? kLinger : 0ms;
    }
  }

 private:
  void take(Chunk chunk) {
    if (!maps_) return append(outlets_.front(), chunk);
    if (chunk.records.empty()) return;
    // Only the next chunk tells whether a change is the last of its transaction.
    if (unfinished_)
      map(*std::exchange(unfinished_, {}),
          chunk.records.front() == static_cast<char>(RecordKind::commit));
    if (chunk.ends_between_transactions()) return map(chunk, false);
    unfinished_ = std::move(chunk);
  }

  void map(const Chunk& chunk, bool commit_follows) {
    for (std::string_view rest = chunk.records; goes_on_ && !rest.empty();) {
      const std::string_view piece = in_step_ ? first_transaction(rest, chunk.schemas.get()) : rest;
      std::string_view left;
      bool must_sync = false;
      for (Outlet& outlet : outlets_) {
        left = piece;
        const Chunk mapped = outlet.mapper.map(chunk, left, commit_follows);
        append(outlet, mapped);
        must_sync |= outlet.mapper.events.commit_after && mapped.ends_between_transactions();
      }
      rest.remove_prefix(piece.size() - left.size());
      if (must_sync) sync();
    }
  }

  void append(Outlet& outlet, const Chunk& chunk) {
    // A crash may keep what was appended and not synced.
    outlet.discards.sync();
    outlet.trail.append(chunk);
    unsynced_ += chunk.records.size();
    has_boundary_ |= chunk.committed_size > 0;
    if (!chunk.records.empty()) is_between_transactions_ = chunk.ends_between_transactions();
    RecordReader records(chunk);
    while (const Record* record = records.next()) {
      switch (record->kind) {
        case RecordKind::insert:
        case RecordKind::update:
        case RecordKind::remove:
        case RecordKind::truncate: ++outlet.open_changes; break;
        case RecordKind::heartbeat:
          saw_own_heartbeat_ |= record->heartbeat.run == context_.run;
          break;
        case RecordKind::commit:
          batch_.transactions += outlet.open_changes > 0 ? 1 : 0;
          batch_.changes += std::exchange(outlet.open_changes, 0);
          batch_.is_current = saw_own_heartbeat_;
          break;
        default: break;
      }
    }
  }

  void sync() {
    for (Outlet& outlet : outlets_) {
      outlet.trail.sync();
      batch_.discards += outlet.discards.settle();
    }
    batch_.resume = earliest_resume(context_);
    failpoint("capture.before_acknowledge");
    stream_.acknowledge(batch_.resume);
    failpoint("capture.after_acknowledge");
    goes_on_ = context_.on_durable(std::exchange(batch_, {}), stop_);
    unsynced_ = 0;
    has_boundary_ = false;
    if (!is_between_transactions_) return;  // Its events wait for its commit.
    for (Outlet& outlet : outlets_) {
      if (outlet.mapper.events.roll_over) outlet.trail.start_new_file();
      goes_on_ &= !outlet.mapper.events.stop;
      outlet.mapper.events.conclude();
    }
  }

  const ExtractContext& context_;
  ChangeStream& stream_;
  std::stop_token stop_;
  std::deque<Outlet> outlets_;
  bool maps_ = false;
  bool in_step_ = false;  ///< So that an event meets every trail at the same transaction.
  std::optional<Chunk> unfinished_;

  CapturedBatch batch_;
  size_t unsynced_ = 0;
  bool has_boundary_ = false;
  bool is_between_transactions_ = true;
  bool saw_own_heartbeat_ = false;
  bool goes_on_ = true;
};

}  // namespace

void run_extract(const ExtractContext& context, const std::stop_token& stop) {
  std::unique_ptr<ChangeStream> stream;
  std::optional<ChunkQueue> queue;
  bool is_done = false;
  TaskGroup tasks(stop);
  const std::stop_token token = tasks.token();
  stream = context.open_source(token)->stream(earliest_resume(context));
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
  tasks.spawn([&] {
    TrailFiller(context, *stream, token).run(*queue);
    is_done = true;
    tasks.stop();
  });
  tasks.join();
  if (!is_done) throw Stopped();
}

}  // namespace strait
