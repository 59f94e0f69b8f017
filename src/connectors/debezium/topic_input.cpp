// Each partition has a queue of its own, and the next message is the oldest at the head of any. So
// under a backlog no partition runs ahead, and few transactions are incomplete at a time.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include "base/log.h"
#include "base/wait.h"
#include "connectors/debezium/input.h"
#include "connectors/feed/table_book.h"
#include "connectors/kafka/admin.h"
#include "connectors/kafka/consumer.h"
#include "connectors/kafka/library.h"

namespace strait::debezium {
namespace {

using namespace std::chrono_literals;

STRAIT_IMPORT(kafka::kLibrary, rd_kafka_consume_start);
STRAIT_IMPORT(kafka::kLibrary, rd_kafka_consume);
STRAIT_IMPORT(kafka::kLibrary, rd_kafka_message_timestamp);

struct Destroy {
  void operator()(rd_kafka_message_t* message) const { kafka::rd_kafka_message_destroy(message); }
};
using Owned = std::unique_ptr<rd_kafka_message_t, Destroy>;

std::string_view view_of(const void* bytes, size_t size) {
  return {static_cast<const char*>(bytes), size};
}

/// In the ledger, for each partition: the offset and the time of a message that was read from it.
/// Offsets alone would not show that a topic was deleted and has filled again.
std::string witness_of(const rd_kafka_message_t& message) {
  return fmt::format("{} {}", message.offset, rd_kafka_message_timestamp(&message, nullptr));
}

int64_t offset_in(const std::string& witness) { return std::strtoll(witness.c_str(), nullptr, 10); }

class TopicInput final : public Input, kafka::CommittedReader {
 public:
  TopicInput(const Settings& settings, OnLane on_lane, Ledger* ledger, const std::stop_token& stop)
      : CommittedReader(*settings.topics,
                        {{"fetch.wait.max.ms", "20"}, {"queued.max.messages.kbytes", "16384"}},
                        stop),
        address_(*settings.topics),
        skips_expired_(settings.skips_expired),
        prefix_(address_.path + '.'),
        on_lane_(std::move(on_lane)),
        ledger_(ledger),
        stop_(stop) {}

  ~TopicInput() override {
    given_.reset();
    for (uint32_t lane = 0; lane < lanes_.size(); ++lane) leave(lane);
  }

  std::optional<Message> next() override {
    constexpr int kPatienceMillis = 100;
    throw_if_stopped(stop_);
    given_.reset();
    for (; !behind_.empty(); behind_.pop_back()) {
      if (!fetch(behind_.back(), kPatienceMillis)) return std::nullopt;
    }
    if (const auto now = std::chrono::steady_clock::now(); heads_.empty() || now > next_look_) {
      next_look_ = now + 1ms;
      for (const uint32_t lane : std::exchange(at_end_, {})) {
        if (!fetch(lane, 0)) at_end_.push_back(lane);
      }
    }
    if (heads_.empty()) return std::nullopt;
    const auto [sent, number] = heads_.extract(heads_.begin()).value();
    Lane& lane = lanes_[number];
    given_ = std::move(lane.head);
    lane.reached = given_->offset + 1;
    behind_.push_back(number);
    return Message{number,
                   static_cast<uint64_t>(given_->offset),
                   static_cast<uint64_t>(lane.reached),
                   sent,
                   *lane.partitions > 1,
                   view_of(given_->key, given_->key_len),
                   view_of(given_->payload, given_->len)};
  }

  bool is_half_of_key_change() override {
    rd_kafka_headers_t* headers = nullptr;
    if (kafka::rd_kafka_message_headers(given_.get(), &headers) != 0) return false;
    return std::ranges::any_of(
        std::array{"__debezium.newkey", "__debezium.oldkey"}, [&](const char* name) {
          const void* value = nullptr;
          size_t size = 0;
          return kafka::rd_kafka_header_get_last(headers, name, &value, &size) == 0;
        });
  }

  void block(uint32_t number) override {
    Lane& lane = lanes_[number];
    lane.reached = given_->offset;
    lane.head = std::move(given_);
    std::erase(behind_, number);
  }

  void unblock(uint32_t number) override { offer_head(number); }

  void wait(Duration timeout) override {
    check_connection("read from Kafka");
    system_clock().sleep(std::min<Duration>(timeout, 10ms), stop_);
  }

  void find_new_lanes() override {
    for (const auto& [topic, count] : topics()) {
      if (!topic.starts_with(prefix_)) continue;
      for (int& known = partitions_[topic]; known < count; ++known) start(topic, known, known);
    }
    if (!lanes_.empty()) return;
    throw Error("cannot read Debezium's topics", "no topic's name starts with " + prefix_,
                "end the URL with Debezium's topic.prefix, and start Debezium first");
  }

  void mark_end() override {
    find_new_lanes();
    for (Lane& lane : lanes_) lane.mark = extent_of(lane.topic, lane.partition).end;
    first_short_ = 0;
  }

  bool has_reached_mark() override {
    while (first_short_ < lanes_.size() && !lanes_[first_short_].unchecked_witness &&
           lanes_[first_short_].reached >= lanes_[first_short_].mark)
      ++first_short_;
    return first_short_ == lanes_.size();
  }

  void leave(uint32_t number) override {
    Lane& lane = lanes_[number];
    if (std::exchange(lane.reached, INT64_MAX) == INT64_MAX) return;
    lane.head.reset();
    lane.unchecked_witness.reset();
    std::erase(behind_, number);
    kafka::rd_kafka_consume_stop(lane.handle, lane.partition);
  }

  std::string describe(uint32_t lane, uint64_t offset) override {
    return fmt::format("offset {} of partition {} of the topic {}", offset, lanes_[lane].partition,
                       lanes_[lane].topic);
  }

 private:
  struct Lane {
    std::string topic;
    int partition = 0;
    const int* partitions = nullptr;
    rd_kafka_topic_t* handle = nullptr;
    int64_t reached = 0;
    int64_t mark = 0;
    Owned head;

    /// It is fetched first. Until then, `reached` is where reading is to go on.
    std::optional<std::string> unchecked_witness;
    bool has_witness = false;

    [[nodiscard]] std::string witness_key() const {
      return fmt::format("{}witness/{}/{}", feed::kLedgerPrefix, topic, partition);
    }
  };

  struct Extent {
    int64_t oldest = 0;
    int64_t end = 0;
  };

  Extent extent_of(const std::string& topic, int partition) {
    Extent extent;
    insist("find the ends of the topic " + topic, [&](int timeout) {
      return kafka::rd_kafka_query_watermark_offsets(handle(), topic.c_str(), partition,
                                                     &extent.oldest, &extent.end, timeout);
    });
    return extent;
  }

  /// Of a partition that was never read. It is a number, so that what expires meanwhile shows.
  int64_t first_offset(const std::string& topic, int partition) {
    if (skips_expired_) return RD_KAFKA_OFFSET_BEGINNING;
    const int64_t oldest = extent_of(topic, partition).oldest;
    if (oldest == 0 || kafka::Admin(address_, stop_).settings(topic)["cleanup.policy"] == "compact")
      return oldest;
    throw Error("cannot read the topic " + topic,
                fmt::format("the first {} messages of partition {} have expired or were deleted",
                            oldest, partition),
                "have Debezium take a snapshot into new topics; or, if the target can do without "
                "those messages, add expired=skip to the URL");
  }

  void start(const std::string& topic, int partition, const int& partitions) {
    const std::optional<uint64_t> from = on_lane_(fmt::format("{}/{}", topic, partition));
    const int64_t offset = from ? static_cast<int64_t>(*from) : first_offset(topic, partition);
    Lane lane{topic, partition, &partitions, topic_handle(topic), std::max<int64_t>(offset, 0)};
    if (from && ledger_ != nullptr) lane.unchecked_witness = ledger_->get(lane.witness_key());
    lane.has_witness = lane.unchecked_witness.has_value();
    consume(lane, lane.has_witness ? offset_in(*lane.unchecked_witness) : offset);
    behind_.push_back(static_cast<uint32_t>(lanes_.size()));
    lanes_.push_back(std::move(lane));
  }

  void consume(const Lane& lane, int64_t offset) {
    if (rd_kafka_consume_start(lane.handle, lane.partition, offset) != 0)
      throw failure("read the topic " + lane.topic, kafka::rd_kafka_last_error());
  }

  /// A witness that has expired, or was compacted away, says nothing.
  void check_witness(Lane& lane, const rd_kafka_message_t& found) {
    const std::string witness = *std::exchange(lane.unchecked_witness, std::nullopt);
    if (found.err == 0 && found.offset == offset_in(witness) && witness_of(found) != witness) {
      throw Error(
          "cannot go on in the topic " + lane.topic,
          "it has other messages than those that were read from it, so it was made anew",
          "have Debezium take a snapshot into new topics, and start over with --reload '*'");
    }
    kafka::rd_kafka_consume_stop(lane.handle, lane.partition);
    consume(lane, lane.reached);
  }

  /// Puts the lane among those with a head, or those at their end. False when nothing came.
  bool fetch(uint32_t number, int timeout) {
    Lane& lane = lanes_[number];
    Owned message(rd_kafka_consume(lane.handle, lane.partition, timeout));
    if (!message) return false;
    if (lane.unchecked_witness &&
        is_among(message->err, {RD_KAFKA_RESP_ERR_NO_ERROR, RD_KAFKA_RESP_ERR__PARTITION_EOF,
                                RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET})) {
      check_witness(lane, *message);
      return fetch(number, timeout);
    }
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      lane.reached = std::max(lane.reached, message->offset);
      at_end_.push_back(number);
      return true;
    }
    if (message->err != 0) {
      throw failure("read the topic " + lane.topic, message->err,
                    kafka::rd_kafka_message_errstr(message.get()));
    }
    if (ledger_ != nullptr && !std::exchange(lane.has_witness, true))
      ledger_->update({{lane.witness_key(), witness_of(*message)}});
    lane.head = std::move(message);
    offer_head(number);
    return true;
  }

  void offer_head(uint32_t number) {
    heads_.emplace(rd_kafka_message_timestamp(lanes_[number].head.get(), nullptr), number);
  }

  kafka::Address address_;
  bool skips_expired_;
  std::string prefix_;
  OnLane on_lane_;
  Ledger* ledger_;
  std::stop_token stop_;
  std::map<std::string, int> partitions_;
  std::deque<Lane> lanes_;

  // Each lane that is read, and not blocked, is in one of these.
  std::set<std::pair<int64_t, uint32_t>> heads_;
  std::vector<uint32_t> behind_;
  std::vector<uint32_t> at_end_;

  std::chrono::steady_clock::time_point next_look_;
  size_t first_short_ = 0;
  Owned given_;
};

}  // namespace

std::unique_ptr<Input> open_topics(const Settings& settings, Input::OnLane on_lane, Ledger* ledger,
                                   const std::stop_token& stop) {
  auto input = std::make_unique<TopicInput>(settings, std::move(on_lane), ledger, stop);
  input->find_new_lanes();
  return input;
}

}  // namespace strait::debezium
