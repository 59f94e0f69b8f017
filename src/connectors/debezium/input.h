#pragma once

#include <functional>
#include <memory>

#include "connectors/debezium/settings.h"
#include "engine/source.h"

namespace strait::debezium {

/// The views last until the next call of its Input.
struct Message {
  uint32_t lane = 0;  ///< The file, or a partition.
  uint64_t offset = 0;
  uint64_t next_offset = 0;
  int64_t sent_millis = 0;  ///< 0 in a file.
  bool has_other_partitions = false;
  std::string_view key;  ///< Empty when there is none.
  std::string_view value;
};

/// Debezium's messages, in the order of each lane, and across lanes in about the order in which
/// they were sent. Methods throw Error or Stopped.
class Input {
 public:
  /// Told the name of each lane, in the order of their numbers. Answers where it is to be read
  /// from; nullopt for its beginning.
  using OnLane = std::function<std::optional<uint64_t>(const std::string& name)>;

  virtual ~Input() = default;

  /// Nullopt when none is at hand.
  [[nodiscard]] virtual std::optional<Message> next() = 0;

  /// Returns after `timeout`, or sooner.
  virtual void wait(Duration timeout) = 0;

  virtual void find_new_lanes() {}

  /// Notes where the lanes end now.
  virtual void mark_end() = 0;
  [[nodiscard]] virtual bool has_reached_mark() = 0;

  /// Says that no more is wanted from a lane that has only one table.
  virtual void leave(uint32_t /*lane*/) {}

  /// Whether the last message is marked as the delete or the insert by which a key changes.
  [[nodiscard]] virtual bool is_half_of_key_change() { return false; }

  /// For an input with such marks: takes back the last message, which is of this lane, and gives
  /// none of the lane's until unblock().
  virtual void block(uint32_t /*lane*/) {}
  virtual void unblock(uint32_t /*lane*/) {}

  /// For an input whose order is in doubt: whether the last message is a copy of an earlier one.
  [[nodiscard]] virtual std::optional<bool> is_copy() { return std::nullopt; }

  /// Text by which a later run can tell that what was read is still there. May be empty.
  [[nodiscard]] virtual std::string seal() { return {}; }

  [[nodiscard]] virtual std::string describe(uint32_t lane, uint64_t offset) = 0;
};

[[nodiscard]] std::unique_ptr<Input> open_file(const std::string& path,
                                               const Input::OnLane& on_lane, std::string seal,
                                               std::stop_token stop);

/// `ledger` is null for a survey, which leaves no trace.
[[nodiscard]] std::unique_ptr<Input> open_topics(const Settings& settings, Input::OnLane on_lane,
                                                 Ledger* ledger, const std::stop_token& stop);

[[nodiscard]] inline std::unique_ptr<Input> open_input(const Settings& settings,
                                                       const Input::OnLane& on_lane,
                                                       std::string seal, Ledger* ledger,
                                                       std::stop_token stop) {
  return settings.topics ? open_topics(settings, on_lane, ledger, stop)
                         : open_file(settings.path, on_lane, std::move(seal), std::move(stop));
}

}  // namespace strait::debezium
