#include "connectors/debezium/stream.h"

#include <mutex>

#include <fmt/core.h>
#include "base/wait.h"
#include "connectors/debezium/decoder.h"

namespace strait::debezium {
namespace {

using namespace std::chrono_literals;
using Moment = std::chrono::steady_clock::time_point;

constexpr Duration kIdleLook = 50ms;

/// How long a delete waits for the insert that would make it a change of key.
constexpr Duration kKeyChangeWait = 100ms;

/// How long messages that must exist may stay away.
constexpr Duration kPatienceWithFile = 3s;
constexpr Duration kPatienceWithTopics = 30s;

Moment now() { return std::chrono::steady_clock::now(); }

/// Writes nothing to the source: a heartbeat is recorded once the stream has passed the end that
/// the input had, and the transactions that had ended by then.
class DebeziumStream final : public ChangeStream {
 public:
  DebeziumStream(Settings settings, const SourceContext& context, const Position& resume,
                 const std::stop_token& stop)
      : settings_(std::move(settings)),
        stop_(stop),
        decoder_(settings_, context, resume, [&](const Input::OnLane& on_lane, std::string seal) {
          return open_input(settings_, on_lane, std::move(seal), context.ledger, stop);
        }) {}

  Chunk read() override {
    feed::Recorder& recorder = decoder_.recorder();
    while (!recorder.is_full()) {
      throw_if_stopped(stop_);
      if (decoder_.step()) {
        idle_since_.reset();
        if (decoder_.is_at_boundary()) look_after_heartbeat(false);
        continue;
      }
      if (!idle_since_) idle_since_ = now();
      if (decoder_.is_at_boundary() || now() > *idle_since_ + kKeyChangeWait) {
        decoder_.end_batch();
        require_other_half();
        look_after_heartbeat(true);
        if (!recorder.is_empty()) break;
      }
      decoder_.input().wait(kIdleLook);
    }
    return recorder.take();
  }

  void acknowledge(const Position& resume) override { decoder_.acknowledge(resume); }

  void send_heartbeat(const Heartbeat& heartbeat) override {
    const std::lock_guard lock(mutex_);
    sent_ = heartbeat;
  }

 private:
  struct Waiting {
    Heartbeat heartbeat;
    std::optional<uint64_t> ends;  ///< How many there were when the mark was reached.
    Moment since;
  };

  void require_other_half() {
    const std::optional<std::string> half = decoder_.lone_half();
    if (half != lone_half_) lone_since_ = now();
    lone_half_ = half;
    if (!half || now() < lone_since_ + kPatienceWithTopics) return;
    throw Error("cannot put a change of key together",
                fmt::format("{} has its delete or its insert, and the other is missing", *half),
                "have Debezium run, with skipped.operations=none and without compaction",
                Retry::automatic);
  }

  void look_after_heartbeat(bool is_idle) {
    Input& input = decoder_.input();
    if (!waiting_) {
      std::unique_lock lock(mutex_);
      if (!sent_) return;
      waiting_ = {*std::exchange(sent_, {})};
      lock.unlock();
      input.mark_end();
    }
    if (!waiting_->ends) {
      if (!input.has_reached_mark()) return;
      waiting_->ends = decoder_.transactions().ends_seen();
      waiting_->since = now();
    }
    const std::optional<std::string> obstacle = decoder_.transactions().obstacle(*waiting_->ends);
    if (!obstacle) return decoder_.heartbeat(std::exchange(waiting_, {})->heartbeat);
    if (*obstacle != obstacle_) waiting_->since = now();
    obstacle_ = *obstacle;
    if (now() > next_search_) {
      input.find_new_lanes();
      next_search_ = now() + 1s;
    }
    if (!is_idle ||
        now() < waiting_->since + (settings_.topics ? kPatienceWithTopics : kPatienceWithFile))
      return;
    throw Error("cannot put Debezium's transactions together", *obstacle,
                "have Debezium run, and give Strait all of its messages, with those of the "
                "transaction topic; or add transactions=false to the URL and run with --reload '*'",
                settings_.topics ? Retry::automatic : Retry::after_operator_action);
  }

  const Settings settings_;
  std::stop_token stop_;
  Decoder decoder_;
  std::optional<Moment> idle_since_;

  std::mutex mutex_;
  std::optional<Heartbeat> sent_;
  std::optional<Waiting> waiting_;
  std::string obstacle_;
  Moment next_search_;
  std::optional<std::string> lone_half_;
  Moment lone_since_;
};

}  // namespace

std::unique_ptr<ChangeStream> open_stream(Settings settings, const SourceContext& context,
                                          const Position& resume, const std::stop_token& stop) {
  return std::make_unique<DebeziumStream>(std::move(settings), context, resume, stop);
}

}  // namespace strait::debezium
