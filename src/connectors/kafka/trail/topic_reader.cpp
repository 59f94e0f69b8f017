#include "connectors/kafka/trail/topic_reader.h"

#include "base/wait.h"
#include "connectors/kafka/trail/message_decoder.h"

namespace strait::kafka {
namespace {

class TopicReader final : public TrailReader {
 public:
  TopicReader(TrailSite site, std::function<TrailIndex()> read_index, const TrailIndex& index)
      : site_(std::move(site)),
        read_index_(std::move(read_index)),
        consumer_(site_.address, site_.stop),
        decoder_(site_, index.trail_id),
        unsought_(TrailPosition{
            index.files.empty() ? index.end.sequence : index.files.begin()->first, 0}) {}

  [[nodiscard]] const std::string& trail_id() const override { return decoder_.trail_id(); }
  [[nodiscard]] bool is_encrypted() const override { return decoder_.is_encrypted(); }

  [[nodiscard]] std::string locate(TrailPosition position) const override {
    return trail::locate(site_.file_name(position.sequence), position.offset);
  }

  void seek(TrailPosition position) override {
    const TrailIndex index = read_index_();
    const auto file = index.files.find(position.sequence);
    if (file == index.files.end() && position.sequence <= index.end.sequence)
      throw was_purged(site_);
    const auto past_end = [&] {
      return trail::damage(site_.file_name(position.sequence), position.offset,
                           "no block starts there");
    };
    if (file == index.files.end()) throw past_end();
    consumer_.start(site_.topic(), 0, file->second.offset);
    unsought_.reset();
    has_caught_up_ = false;
    ahead_.reset();
    decoder_.restart(position.sequence, file->second.resume);
    // The index may point a little early, even at an earlier file.
    for (;;) {
      const Consumer::Received got = consumer_.await();
      const std::string_view message = got.value.value_or("");
      if (got.is_end || got.key != kFileKey ||
          trail::decode_file_header(message, site_.name()).sequence < position.sequence)
        continue;
      decoder_.start_file(message);
      break;
    }
    while (decoder_.position() < position) {
      const Consumer::Received got = consumer_.await();
      if (got.key) throw past_end();
      if (!got.is_end) std::ignore = decoder_.take(got.value.value_or(""));
    }
    if (position.offset != 0 && decoder_.position() != position) throw past_end();
  }

  std::optional<TrailBlock> next() override {
    if (unsought_) seek(*unsought_);
    return ahead_ ? std::exchange(ahead_, {}) : read(Duration::zero());
  }

  void wait(const std::stop_token& stop) override {
    if (unsought_) seek(*unsought_);
    constexpr int kLooksBetweenProbes = 50;
    for (int looks = 1; !ahead_; ++looks) {
      throw_if_stopped(stop);
      // Brokers that are gone look like a trail that is idle.
      if (looks % kLooksBetweenProbes == 0 && !consumer_.partitions(site_.topic()))
        throw was_purged(site_);
      ahead_ = read(std::chrono::milliseconds(100));
    }
  }

 private:
  std::optional<TrailBlock> read(Duration timeout) {
    for (;;) {
      const bool is_in_transaction = decoder_.is_in_transaction();
      const std::optional<Consumer::Received> got =
          is_in_transaction || !has_caught_up_ ? consumer_.await() : consumer_.next(timeout);
      if (!got || (got->is_end && !is_in_transaction)) {
        has_caught_up_ = true;
        return std::nullopt;
      }
      if (got->is_end) continue;
      if (got->key) {
        decoder_.start_file(got->value.value_or(""));
      } else if (std::optional<TrailBlock> block = decoder_.take(got->value.value_or(""))) {
        return block;
      }
    }
  }

  const TrailSite site_;
  const std::function<TrailIndex()> read_index_;
  Consumer consumer_;
  MessageDecoder decoder_;

  /// The trail's start. The first use starts the fetching there, as mostly a seek comes first.
  std::optional<TrailPosition> unsought_;
  std::optional<TrailBlock> ahead_;
  bool has_caught_up_ = false;  ///< Until then, a silence is not the trail's end.
};

}  // namespace

std::unique_ptr<TrailReader> open_topic_reader(TrailSite site,
                                               std::function<TrailIndex()> read_index) {
  const TrailIndex index = read_index();
  if (index.trail_id.empty())
    throw Error("cannot read " + site.name(), "no Extract has written that trail",
                "check its name, or start its Extract first");
  return std::make_unique<TopicReader>(std::move(site), std::move(read_index), index);
}

}  // namespace strait::kafka
