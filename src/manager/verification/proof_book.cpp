#include "manager/verification/proof_book.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.h"

namespace strait::verification {
namespace {

constexpr const char* kDifferent = "different";

/// The file has all tables, so it is not written after each of thousands.
constexpr Duration kBetweenWrites = std::chrono::seconds(1);

}  // namespace

ProofBook::ProofBook(const Home& home) : home_(home) {
  for (const Proof& proof : load_proofs(home)) proofs_[proof.target] = proof;
}

std::vector<TablePair> ProofBook::keep_only(std::vector<TablePair> tables) {
  const std::lock_guard lock(mutex_);
  auto earlier = std::exchange(proofs_, {});
  for (const TablePair& pair : tables) {
    Proof& proof = proofs_[pair.target.display()] = earlier[pair.target.display()];
    proof.source = pair.source.name.display();
    proof.target = pair.target.display();
  }
  write();
  std::ranges::stable_sort(
      tables, {}, [&](const TablePair& pair) { return proofs_[pair.target.display()].checked_at; });
  return tables;
}

void ProofBook::note_difference(Proof& proof, const TableReport& table, UnixMicros started) {
  const bool is_news = proof.result != kDifferent;
  proof = {proof.source,   proof.target,
           kDifferent,     fmt::format("{}", fmt::join(table.mismatches, ", ")),
           table.missing,  table.extra,
           table.changed,  started,
           proof.proved_at};
  if (!is_news) return;
  log::warn(
      fmt::format("{} differs from its source: {} missing, {} extra, {} changed{}{}; mend it with "
                  "`strait repair`",
                  proof.target, proof.missing, proof.extra, proof.changed,
                  proof.remark.empty() ? "" : ", ", proof.remark));
  write();
}

void ProofBook::note_sweep(const std::string& target, const TableReport& table,
                           UnixMicros started) {
  const std::lock_guard lock(mutex_);
  Proof& proof = proofs_.at(target);
  const bool differed = proof.result == kDifferent;
  if (table.has_differences()) {
    note_difference(proof, table, started);
  } else if (table.verdict() == Verdict::incomplete) {
    // A known difference stands until the table is proved equal.
    if (!differed) proof.result = "incomplete";
    proof.remark = table.error.value_or("some rows did not settle");
    proof.checked_at = std::max(proof.checked_at, started);
  } else if (!differed ||
             proof.checked_at <= started) {  // Else it may have passed those rows first.
    if (differed) log::info(target + " equals its source again");
    proof = {.source = proof.source,
             .target = target,
             .result = "equal",
             .checked_at = started,
             .proved_at = started};
  }
  if (Duration(system_clock().now() - written_at_) > kBetweenWrites) write();
}

void ProofBook::note_changed_rows(const TableReport& table, UnixMicros started) {
  const std::lock_guard lock(mutex_);
  const auto known = proofs_.find(table.target.value_or(""));
  if (known == proofs_.end()) return;
  // A sweep's counts say more than these.
  if (known->second.result != kDifferent) note_difference(known->second, table, started);
  known->second.checked_at = started;
}

void ProofBook::save() {
  const std::lock_guard lock(mutex_);
  write();
}

void ProofBook::write() {
  std::vector<Proof> all;
  all.reserve(proofs_.size());
  for (const auto& [target, proof] : proofs_) all.push_back(proof);
  save_proofs(home_, all);
  written_at_ = system_clock().now();
}

}  // namespace strait::verification
