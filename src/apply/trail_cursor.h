#pragma once

#include <deque>
#include <optional>

#include "base/error.h"
#include "trail/trail.h"

namespace strait {

/// Walks a trail record by record, keeping the bytes of the records given until release().
class TrailCursor {
 public:
  explicit TrailCursor(TrailReader& trail) : trail_(trail) {}

  void seek(TrailPosition position);

  /// Null at the trail's durable end. Valid until the next call.
  [[nodiscard]] const Record* next();

  /// Makes next() give its last record again.
  void put_back() { records_ = RecordReader(last_, schemas().get()); }

  /// Whether the record after the last one, which is in a transaction, is its commit.
  [[nodiscard]] bool commit_follows();

  [[nodiscard]] bool at_block_end() const { return records_.at_end(); }

  // Of the last record.
  [[nodiscard]] const std::shared_ptr<const SchemaSet>& schemas() const {
    return blocks_.back().chunk.schemas;
  }
  [[nodiscard]] TrailPosition block_start() const { return start_; }

  /// Seeking there gives the next record again, perhaps after some that were given.
  [[nodiscard]] TrailPosition position() const { return at_block_end() ? end_ : start_; }

  [[nodiscard]] size_t held_bytes() const { return held_bytes_; }
  void release();

  /// The last error was the trail's, so that no other way to apply it would help.
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] Error malformed(const MalformedBytes& cause);

 private:
  void read_ahead();

  TrailReader& trail_;
  std::deque<TrailBlock> blocks_;
  std::optional<TrailBlock> ahead_;
  RecordReader records_{{}, nullptr};
  std::string_view last_;
  TrailPosition start_;
  TrailPosition end_;
  size_t held_bytes_ = 0;
  bool has_failed_ = false;
};

}  // namespace strait
