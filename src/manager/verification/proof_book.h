#pragma once

#include "manager/proofs.h"
#include "verify/survey.h"

namespace strait::verification {

/// Keeps a home's proofs up to date, and logs when a table starts or ceases to differ. Tables go by
/// their names on the target. Thread-safe.
class ProofBook {
 public:
  explicit ProofBook(const Home& home);

  /// Forgets other tables, and returns these, longest unchecked first.
  [[nodiscard]] std::vector<TablePair> keep_only(std::vector<TablePair> tables);

  void note_sweep(const std::string& target, const TableReport& table, UnixMicros started);

  /// For rows that differ soon after they were changed.
  void note_changed_rows(const TableReport& table, UnixMicros started);

  void save();

 private:
  void note_difference(Proof& proof, const TableReport& table, UnixMicros started);
  void write();

  const Home& home_;
  std::mutex mutex_;
  std::map<std::string, Proof> proofs_;
  UnixMicros written_at_ = 0;
};

}  // namespace strait::verification
