#include "capture/extract.h"

#include <algorithm>

#include "base/failpoint.h"
#include "base/task_group.h"
#include "capture/chunk_queue.h"
#include "capture/node_stamper.h"
#include "capture/outlet.h"
#include "capture/table_marker.h"

namespace strait {
namespace {

using namespace std::chrono_literals;

constexpr size_t kQueueSize = 8 << 20;

/// A chunk this large means a backlog, when it pays to wait a moment and sync more at once.
constexpr size_t kBusyChunkSize = 128 << 10;
constexpr Duration kLinger = 10ms;
constexpr size_t kMostUnsyncedBytes = 4 << 20;

/// How soon an idle Extract notices a remote trail's acknowledgement, or its loss.
constexpr Duration kIdleLook = 500ms;

Position earliest_resume(const ExtractContext& context) {
  const auto resume = [](const ExtractOutput& output) { return output.writer->durable_resume(); };
  return resume(std::ranges::min(context.trails, {}, resume));
}

std::string_view first_transaction(std::string_view records, const SchemaSet* schemas) {
  RecordReader reader(records, schemas);
  while (const Record* record = reader.next()) {
    if (record->kind == RecordKind::commit) break;
  }
  return records.substr(0, records.size() - reader.rest().size());
}

class TrailFiller {
 public:
  TrailFiller(const ExtractContext& context, ChangeStream& stream, std::stop_token stop)
      : context_(context),
        stream_(stream),
        stop_(std::move(stop)),
        acknowledged_(earliest_resume(context)),
        rollovers_(context.rollovers != nullptr ? context.rollovers->load() : 0) {
    for (size_t index = 0; index < context.trails.size(); ++index)
      outlets_.emplace_back(context, index);
    maps_ = outlets_.size() > 1 || !outlets_.front().mapper.changes_nothing();
    in_step_ = outlets_.size() > 1 &&
               std::ranges::any_of(context.rules.rules,
                                   [](const TableRule& rule) { return !rule.events.empty(); });
  }

  ExtractEnd run(ChunkQueue& queue) {
    for (Duration patience = kIdleLook; !end_;) {
      std::optional<Chunk> chunk = queue.pop(patience);
      const bool is_busy = chunk && chunk->records.size() >= kBusyChunkSize;
      roll_over_if_asked();
      if (chunk && chunk->records.empty()) {
        sync(true);
        return end_.value_or(ExtractEnd::end_of_input);
      }
      if (chunk) take(std::move(*chunk));
      if (!end_ && (!chunk || (has_boundary_ && unsynced_ >= kMostUnsyncedBytes))) sync(false);
      patience = !has_boundary_ ? kIdleLook : is_busy ? kLinger : 0ms;
    }
    return *end_;
  }

 private:
  void roll_over_if_asked() {
    if (context_.rollovers == nullptr) return;
    const uint64_t asked = *context_.rollovers;
    if (std::exchange(rollovers_, asked) == asked) return;
    for (Outlet& outlet : outlets_) outlet.trail.start_new_file();
  }

  void take(Chunk chunk) {
    if (!maps_) {
      Outlet& outlet = outlets_.front();
      if (context_.has_other_tables) chunk = outlet.selector.select(std::move(chunk));
      return append(outlet, chunk);
    }
    // Only the next chunk tells whether a change is the last of its transaction.
    if (unfinished_)
      map(*std::exchange(unfinished_, {}),
          chunk.records.front() == static_cast<char>(RecordKind::commit));
    if (chunk.ends_between_transactions()) return map(chunk, false);
    unfinished_ = std::move(chunk);
  }

  void map(const Chunk& chunk, bool commit_follows) {
    for (std::string_view rest = chunk.records; !end_ && !rest.empty();) {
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
      if (must_sync) sync(true);
    }
  }

  void append(Outlet& outlet, const Chunk& chunk) {
    outlet.append(chunk, batch_);
    unsynced_ += chunk.records.size();
    has_boundary_ |= chunk.committed_size > 0;
    if (!chunk.records.empty()) is_between_transactions_ = chunk.ends_between_transactions();
  }

  /// Unless it `waits`, a remote trail catches up later, so that a long link is kept full.
  void sync(bool waits) {
    for (Outlet& outlet : outlets_) waits ? outlet.trail.sync() : outlet.trail.start_sync();
    batch_.resume = earliest_resume(context_);
    if (!std::exchange(has_boundary_, false) && batch_.resume == acknowledged_) return;
    unsynced_ = 0;
    for (Outlet& outlet : outlets_) {
      outlet.settle(batch_);
      batch_.suspends |= is_between_transactions_ && outlet.mapper.events.suspend;
    }
    failpoint("capture.before_acknowledge");
    stream_.acknowledge(acknowledged_ = batch_.resume);
    failpoint("capture.after_acknowledge");
    if (!context_.on_durable(std::exchange(batch_, {}), stop_)) end_ = ExtractEnd::asked;
    if (!is_between_transactions_) return;  // Its events wait for its commit.
    for (Outlet& outlet : outlets_) {
      if (outlet.mapper.events.roll_over) outlet.trail.start_new_file();
      if (outlet.mapper.events.stop) end_ = ExtractEnd::event;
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
  Position acknowledged_;
  uint64_t rollovers_;
  size_t unsynced_ = 0;
  bool has_boundary_ = false;
  bool is_between_transactions_ = true;
  std::optional<ExtractEnd> end_;
};

/// Returns after it has queued the empty chunk that marks the end.
void read_stream(const ExtractContext& context, const Position& resume, ChangeStream& stream,
                 ChunkQueue& queue) {
  Gate gate(resume, context.first);
  std::optional<NodeStamper> stamper;
  if (context.rules.node) stamper.emplace(*context.rules.node, context.last_stamp);
  TableMarker marker(context.rules.loops, context.files, context.scratch_directory);
  const auto push = [&](Chunk chunk) {
    if (stamper) chunk = stamper->stamp(chunk);
    if (!chunk.records.empty()) queue.push(std::move(chunk));
  };
  for (bool has_ended = false; !has_ended;) {
    Chunk chunk = stream.read();
    has_ended = chunk.records.empty();
    if (!gate.is_open()) {
      chunk = gate.pass(std::move(chunk));
      if (gate.is_open() && context.first) context.on_first(gate);
    }
    if (auto last = context.end_time ? cut_after(chunk, *context.end_time) : std::nullopt) {
      chunk = std::move(*last);
      has_ended = true;
    }
    context.rules.loops.tables.empty() ? push(std::move(chunk)) : marker.take(chunk, push);
  }
  queue.push({});
}

}  // namespace

ExtractEnd run_extract(const ExtractContext& context, const std::stop_token& stop) {
  std::unique_ptr<ChangeStream> stream;
  std::optional<ChunkQueue> queue;
  std::optional<ExtractEnd> end;
  TaskGroup tasks(stop);
  const std::stop_token token = tasks.token();
  const Position resume = std::max(earliest_resume(context), context.floor);
  stream = context.open_stream(resume, token);
  queue.emplace(kQueueSize, token);

  // The first heartbeat precedes the first read, so that it marks the end of the backlog.
  const auto send_heartbeat = [&] { stream->send_heartbeat({context.run, context.clock.now()}); };
  if (context.heartbeat_now != nullptr) {
    send_heartbeat();
    tasks.spawn([&] {
      for (;;) {
        context.heartbeat_now->sleep(kHeartbeatInterval, token);
        send_heartbeat();
      }
    });
  }
  tasks.spawn([&] { read_stream(context, resume, *stream, *queue); });
  tasks.spawn([&] {
    end = TrailFiller(context, *stream, token).run(*queue);
    tasks.stop();
  });
  tasks.join();
  if (!end) throw Stopped();
  return *end;
}

}  // namespace strait
