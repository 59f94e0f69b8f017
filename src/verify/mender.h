#pragma once

#include "verify/comparison.h"
#include "verify/fix_planner.h"
#include "verify/repair.h"
#include "verify/results_file.h"

namespace strait {

/// Repairs batches of one pair's keys, each in one target transaction.
///
/// It locks the target's table against writers and reads both sides again. A key is written only if
/// neither side has changed since the compare confirmed it, so replication has nothing in flight
/// for it; or, under a pipeline, with the source's row as of the target's own checkpoint. Rows are
/// read back before the commit, and any that the target altered are left out.
class Mender {
 public:
  Mender(Comparison& comparison, const Pair& pair, const RepairOptions& options,
         TableRepair& outcome)
      : comparison_(comparison), pair_(pair), options_(options), outcome_(outcome) {}

  /// Returns the keys that the target refused, which may succeed after others.
  std::vector<KeyRecord> mend(std::vector<KeyRecord> records, bool may_park);

 private:
  struct Batch;

  void mend_in_parts(std::span<const KeyRecord> records, bool exactly);
  std::optional<std::string> try_together(std::span<const KeyRecord> records, bool exactly);
  static void choose_keys(Batch& batch, bool exact);
  [[nodiscard]] bool spare_keys_beyond_predicates(Batch& batch);
  std::optional<std::vector<KeyRows>> fetch_source(const ReadPlan& plan, const Batch& batch);
  std::optional<std::string> write(Batch& batch);
  void execute(const std::vector<RepairStep>& steps, Batch& batch);
  void account_for(Batch& batch);
  void note_reason(const std::string& reason);
  Inspector& target() { return comparison_.sides.target->database(); }

  Comparison& comparison_;
  const Pair& pair_;
  const RepairOptions& options_;
  TableRepair& outcome_;
  bool may_park_ = true;
  std::vector<KeyRecord> refused_;
  std::vector<KeyRecord> changing_;
};

}  // namespace strait
