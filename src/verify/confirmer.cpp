#include "verify/confirmer.h"

#include <fmt/format.h>

#include "base/wait.h"
#include "verify/exact_reading.h"

namespace strait {
namespace {

constexpr size_t kQueueBytes = size_t{48} << 20;

Suspects slice(const Suspects& whole, size_t first, size_t end) {
  Suspects part = whole;
  part.keys.assign(whole.keys.begin() + first, whole.keys.begin() + end);
  if (whole.readings > 0) {
    part.fingerprints.assign(whole.fingerprints.begin() + first, whole.fingerprints.begin() + end);
  }
  return part;
}

}  // namespace

size_t Suspects::bytes() const {
  size_t total = sizeof(Suspects) + keys.size() * (sizeof(std::string) + sizeof(uint64_t));
  for (const std::string& key : keys) total += key.size();
  return total;
}

Confirmer::Confirmer(const CompareContext& context, const CompareOptions& options,
                     Follower& follower, Tally& tally, Pace& pace)
    : context_(context), options_(options), follower_(follower), tally_(tally), pace_(pace) {}

void Confirmer::submit(Range& range, std::vector<std::string> keys, Sides& sides,
                       const std::stop_token& stop) {
  {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return queued_bytes_ < kQueueBytes; })) throw Stopped();
  }
  read({&range, std::move(keys)}, false, sides, stop);
}

void Confirmer::push(Suspects suspects) {
  ++suspects.range->unfinished;
  unsettled_keys_ += std::ssize(suspects.keys);
  const std::lock_guard lock(mutex_);
  queued_bytes_ += suspects.bytes();
  queue_.push_back(std::move(suspects));
  changed_.notify_all();
}

std::optional<Suspects> Confirmer::take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, stop, [&] { return !queue_.empty() || (closed_ && taken_ == 0); })) {
    throw Stopped();
  }
  if (queue_.empty()) return std::nullopt;
  Suspects suspects = std::move(queue_.front());
  queue_.pop_front();
  queued_bytes_ -= suspects.bytes();
  ++taken_;
  changed_.notify_all();
  return suspects;
}

void Confirmer::done() {
  const std::lock_guard lock(mutex_);
  if (--taken_ == 0 && queue_.empty()) unsettled_keys_ = 0;
  changed_.notify_all();
}

void Confirmer::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

void Confirmer::settle(Suspects suspects, Sides& sides, const std::stop_token& stop) {
  Range& range = *suspects.range;
  const Pair& pair = *range.pair;
  const int64_t keys = std::ssize(suspects.keys);
  if (!follower_.covers(pair)) {
    const UnixMicros due = suspects.read_at + options_.latency.count();
    waiting_until_ = due;
    context_.clock.sleep(Duration(std::max<UnixMicros>(due - context_.clock.now(), 0)), stop);
    read(std::move(suspects), false, sides, stop);
  } else if (follower_.wait_for(pair, suspects.source_position, sides, stop)) {
    const bool keeps_changing = suspects.readings > 1 || suspects.may_have_changed_unseen;
    read(std::move(suspects), keeps_changing && pair.follows_trail(), sides, stop);
  } else {
    tally_.add_in_flight(
        range, suspects.keys,
        fmt::format("{} is not advancing, and may have changes to this table still to apply; get "
                    "it running, or remove it, and try again",
                    follower_.describe()));
  }
  unsettled_keys_ -= keys;
  tally_.finish_part(range);
}

void Confirmer::read(Suspects suspects, bool exactly, Sides& sides, const std::stop_token& stop) {
  const Pair& pair = *suspects.range->pair;
  const size_t count = suspects.keys.size();
  const auto reading =
      exactly ? read_exactly(*context_.pipeline, follower_, sides, pair, suspects.keys, stop)
              : read_both(sides, pair, suspects.keys);
  pace_.account_for(count, stop);
  if (reading) return judge(suspects, *reading, exactly);
  if (count == 1) throw key_far_from_unique(pair);
  read(slice(suspects, 0, count / 2), exactly, sides, stop);
  read(slice(suspects, count / 2, count), exactly, sides, stop);
}

void Confirmer::judge(const Suspects& suspects, const Reading& reading, bool exact) {
  const Range& range = *suspects.range;
  const bool one_reading_decides =
      exact || (options_.latency == Duration::zero() && !follower_.covers(*range.pair));
  Suspects unsettled{.range = suspects.range,
                     .readings = suspects.readings + 1,
                     .read_at = context_.clock.now(),
                     .source_position = reading.source_position};
  std::vector<size_t> confirmed;
  for (size_t key = 0; key < suspects.keys.size(); ++key) {
    const bool known = !reading.unknown[key];
    if (known && !reading.surplus(key).difference().any()) continue;
    const uint64_t fingerprint = reading.fingerprint(key);
    if (known && (one_reading_decides ||
                  (suspects.readings > 0 && fingerprint == suspects.fingerprints[key]))) {
      confirmed.push_back(key);
    } else {
      unsettled.keys.push_back(suspects.keys[key]);
      unsettled.fingerprints.push_back(fingerprint);
      // A row that comes and goes leaves no version on the source, and some targets keep none.
      unsettled.may_have_changed_unseen |=
          reading.source[key].rows.empty() && reading.target[key].versions == 0;
    }
  }
  tally_.add_in_sync(*range.pair, suspects.keys.size() - confirmed.size() - unsettled.keys.size());
  tally_.add_differences(range, suspects.keys, reading, confirmed, !exact);
  if (unsettled.keys.empty()) return;
  if (suspects.readings < options_.retries) return push(std::move(unsettled));
  tally_.add_in_flight(range, unsettled.keys, "some rows changed between every two readings");
}

std::string Confirmer::describe_wait() {
  const int64_t keys = unsettled_keys_;
  if (keys <= 0) return {};
  const double seconds = static_cast<double>(waiting_until_ - context_.clock.now()) / 1e6;
  if (seconds > 0) return fmt::format("waiting {:.0f} s to read {} suspects again", seconds, keys);
  if (waiting_until_ != 0) return fmt::format("reading {} suspects again", keys);
  return fmt::format("{} suspects wait for {}", keys, follower_.describe());
}

}  // namespace strait
