#pragma once

#include <optional>

#include "model/chunk.h"

namespace strait {

/// The first transaction that an operator wants. Those before it are passed over.
struct FirstWanted {
  std::optional<uint64_t> csn;
  std::optional<UnixMicros> time;

  explicit operator bool() const { return csn || time; }
  [[nodiscard]] bool is_reached_by(const TransactionHeader& transaction) const {
    return transaction.csn >= csn.value_or(0) &&
           transaction.commit_time >= time.value_or(INT64_MIN);
  }
};

/// Passes over the start of a run of chunks, which may begin inside a transaction.
class Gate {
 public:
  /// It opens at the first transaction that is wanted and commits at `resume` or later.
  Gate(Position resume, FirstWanted first) : resume_(std::move(resume)), first_(first) {}

  /// What is left of the chunk. A progress record stands for what is passed over beyond `resume`.
  [[nodiscard]] Chunk pass(Chunk chunk);

  [[nodiscard]] bool is_open() const { return is_open_; }

  /// The position after all that was passed over.
  [[nodiscard]] const Position& resume() const { return resume_; }

  /// The CSN of the first transaction that it met, whether it passed or not.
  [[nodiscard]] std::optional<uint64_t> first_csn() const { return first_csn_; }
  [[nodiscard]] bool has_skipped() const { return has_skipped_; }

 private:
  Position resume_;
  FirstWanted first_;
  std::optional<uint64_t> first_csn_;
  bool is_open_ = false;
  bool has_skipped_ = false;
};

/// The chunk up to its first transaction that commits after `time`, or nullopt if it has none.
[[nodiscard]] std::optional<Chunk> cut_after(const Chunk& chunk, UnixMicros time);

}  // namespace strait
