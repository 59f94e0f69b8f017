#include "manager/monitor.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/units.h"

namespace strait {
namespace {

using Phase = Status::Phase;
using namespace std::chrono_literals;

/// A pipeline further behind than this is catching up.
constexpr double kStreamingLagSeconds = 5;

}  // namespace

Monitor::Monitor(Home home, Clock& clock) : home_(std::move(home)), clock_(clock) {
  const Status earlier = load_status(home_);
  status_.running = true;
  status_.captured.position = earlier.captured.position;
  status_.applied.position = earlier.applied.position;
  status_.source_log = earlier.source_log;
  status_.parked = earlier.parked;
  status_.heartbeat_sent = earlier.heartbeat_sent != 0 ? earlier.heartbeat_sent : clock.now();
}

Status Monitor::snapshot() {
  const std::lock_guard lock(mutex_);
  status_.load.rows = load_.rows;
  status_.load.estimated_rows = load_.estimated_rows;
  status_.altered_values += load_.altered_values.exchange(0);
  status_.discards += load_.discards.exchange(0);
  return status_;
}

void Monitor::publish() try {
  const std::lock_guard lock(publishing_);
  save_status(home_, snapshot());
} catch (const Error&) {
  return;  // A full disk is the trail's to report.
}

void Monitor::enter(Phase phase) {
  {
    const std::lock_guard lock(mutex_);
    status_.phase = phase;
    status_.load.seconds_left.reset();
    if (phase != Phase::loading) status_.load.tables.clear();
    if (phase != Phase::streaming) status_.drained_at = 0;
  }
  publish();
}

void Monitor::begin_load(std::vector<std::string> tables) {
  {
    const std::lock_guard lock(mutex_);
    status_.load.tables = std::move(tables);
    load_started_ = clock_.now();
  }
  enter(Phase::loading);
}

void Monitor::record(const CapturedBatch& batch) {
  const std::lock_guard lock(mutex_);
  status_.captured.position = batch.resume;
  status_.captured.transactions += batch.transactions;
  status_.captured.changes += batch.changes;
  status_.discards += batch.discards;
}

void Monitor::record(const AppliedBatch& batch, const Position& position, bool current) {
  std::unique_lock lock(mutex_);
  status_.applied.position = position;
  status_.applied.transactions += batch.transactions;
  status_.applied.changes += batch.changes;
  status_.discards += batch.discards;
  status_.altered_values += batch.altered_values;
  status_.replayed_batches += batch.replayed ? 1 : 0;
  status_.schema_changes += batch.schema_changes;
  status_.parked = batch.parked;
  for (const auto& [route, counts] : batch.tables) status_.conflicts += counts.conflicts;
  if (!batch.heartbeat) return;
  if (current) status_.drained_at = batch.heartbeat->sent_at;
  const UnixMicros now = clock_.now();
  status_.heartbeat_sent = std::min(batch.heartbeat->sent_at, now);
  status_.heartbeat_delay = Duration(now - status_.heartbeat_sent);
  if (current && status_.phase == Phase::catching_up &&
      status_.lag_seconds(now) < kStreamingLagSeconds) {
    lock.unlock();
    enter(Phase::streaming);
  }
}

void Monitor::record(const LogRetention& retention) {
  const std::lock_guard lock(mutex_);
  status_.source_log = retention;
}

void Monitor::record_error(const std::exception& error) {
  const std::lock_guard lock(mutex_);
  status_.last_error = {error.what(), clock_.now()};
}

void Monitor::measure(const Status& earlier, double seconds) {
  const UnixMicros now = clock_.now();
  const auto rate = [&](const Status::Flow& from, Status::Flow& to) {
    to.changes_per_second = static_cast<double>(to.changes - from.changes) / seconds;
  };
  rate(earlier.captured, status_.captured);
  rate(earlier.applied, status_.applied);
  if (status_.phase == Phase::streaming && status_.lag_seconds(now) >= kStreamingLagSeconds) {
    status_.phase = Phase::catching_up;
  }
  if (status_.phase != Phase::loading || now <= load_started_) return;
  Status::Load& load = status_.load;
  load = {.rows = load_.rows, .estimated_rows = load_.estimated_rows, .tables = load.tables};
  load.rows_per_second = static_cast<double>(load.rows) * 1e6 / (now - load_started_);
  if (load.rows > 0 && load.rows < load.estimated_rows) {
    load.seconds_left = static_cast<double>(load.estimated_rows - load.rows) / load.rows_per_second;
  }
}

std::string Monitor::progress_line() const {
  if (status_.phase == Phase::loading) return "loading: " + to_string(status_.load);
  return fmt::format("{}: {} changes applied, {} changes/s, lag {}",
                     status_.phase == Phase::streaming ? "streaming" : "catching up",
                     format_count(status_.applied.changes),
                     format_count(static_cast<uint64_t>(status_.applied.changes_per_second)),
                     format_seconds(status_.lag_seconds(clock_.now())));
}

void Monitor::run(bool shows_progress, const std::stop_token& stop) {
  for (;;) {
    const Status earlier = snapshot();
    const UnixMicros started = clock_.now();
    clock_.sleep(1s, stop);
    std::unique_lock lock(mutex_);
    measure(earlier, std::max(static_cast<double>(clock_.now() - started) / 1e6, 1.0));
    const std::string line = progress_line();
    lock.unlock();
    if (shows_progress) log::progress(line);
    publish();
  }
}

}  // namespace strait
