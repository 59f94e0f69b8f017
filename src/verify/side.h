#pragma once

#include <absl/container/inlined_vector.h>

#include <functional>
#include <memory>
#include <span>

#include "verify/read_plan.h"

namespace strait {

/// How the first pass represents the columns outside the key.
enum class RowForm {
  hash,
  raw_hash,  ///< Of the database's own bytes. Stricter than `hash`, and only for like databases.
  literal,
};

/// Equal rows under one key.
struct FoundRow {
  std::string image;  ///< The values as read, for decode_row.
  RowHash hash;       ///< Of the normalized values outside the key.
  uint64_t count = 1;
};

/// What one side has under one key: as a rule, one row or none.
struct KeyRows {
  absl::InlinedVector<FoundRow, 1> rows;  ///< By hash, each hash once.
  uint64_t versions = 0;  ///< Changes when one of them is written; 0 if none can tell.

  [[nodiscard]] uint64_t count() const;

  /// Restores the order of `rows`, joining equal ones and dropping those with a count of 0.
  void tidy();
};

/// Reads and hashes one database. All that goes in and out is plain data, in batches, so that an
/// implementation can sit on another machine. Not thread-safe.
class Side {
 public:
  /// Records of a sized key and a sized hash or image. `rows` counts those filtered out too.
  using BatchSink = std::function<void(std::string_view records, size_t rows)>;

  virtual ~Side() = default;

  virtual void hash_rows(const ReadPlan& plan, const KeyRange& range, RowForm form,
                         const BatchSink& sink) = 0;

  /// The rows under each key, or nullopt when they would take too much memory at once.
  [[nodiscard]] virtual std::optional<std::vector<KeyRows>> fetch(
      const ReadPlan& plan, std::span<const std::string> keys) = 0;

  [[nodiscard]] virtual Inspector& database() = 0;
};

[[nodiscard]] std::unique_ptr<Side> local_side(std::unique_ptr<Inspector> database);

/// One connection to each database.
struct Sides {
  std::unique_ptr<Side> source;
  std::unique_ptr<Side> target;
};

}  // namespace strait
