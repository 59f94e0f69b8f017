#pragma once

#include <vector>

#include "trail/format.h"

namespace strait::trail {

/// Checks what checksums cannot: that consecutive blocks hold well-formed transactions in order.
class Verifier {
 public:
  explicit Verifier(const FileHeader& first_file)
      : inside_transaction_(first_file.starts_inside_transaction), resume_(first_file.resume) {}

  /// Throws MalformedBytes.
  void check(const Chunk& block);

  [[nodiscard]] uint64_t transactions() const { return transactions_; }
  [[nodiscard]] uint64_t records() const { return records_; }
  [[nodiscard]] bool inside_transaction() const { return inside_transaction_; }
  [[nodiscard]] const Position& resume() const { return resume_; }

 private:
  void check_record(const Record& record, const Chunk& block);
  void check_change(const Record& record, const TableSchema& schema);

  bool inside_transaction_;
  Position resume_;
  Position commit_position_;
  uint64_t csn_ = 0;
  uint64_t transactions_ = 0;
  uint64_t records_ = 0;
  std::vector<Value> row_;
};

}  // namespace strait::trail
