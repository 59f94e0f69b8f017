#pragma once

#include <absl/container/inlined_vector.h>

#include <functional>
#include <memory>
#include <span>

#include "verify/read_plan.h"
#include "verify/report.h"
#include "verify/spill.h"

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

struct HashedRange {
  Digest total;
  ScanFigures figures;
};

/// Reads and hashes one database, here or through an agent. Not thread-safe.
class Side {
 public:
  /// Hears of rows as they are read, also of those filtered out.
  using RowCounter = std::function<void(size_t rows)>;

  virtual ~Side() = default;

  /// The records go to `spill`, or wait beside the database until bring() asks for them.
  virtual HashedRange hash_rows(const ReadPlan& plan, const KeyRange& range, RowForm form,
                                Spill& spill, const RowCounter& counter) = 0;

  // For the range that was hashed last, with the same spill.
  [[nodiscard]] virtual std::vector<Digest> bucket_digests(Spill& spill) = 0;
  virtual void bring(const std::vector<bool>& buckets, Spill& spill) = 0;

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
