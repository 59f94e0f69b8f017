#pragma once

#include "verify/confirmer.h"

namespace strait {

/// Reads ranges on both sides at once, and names the keys that may differ. Thread-safe.
class FirstPass {
 public:
  FirstPass(const CompareContext& context, const CompareOptions& options, Pace& source_pace)
      : context_(context),
        options_(options),
        source_pace_(source_pace),
        target_pace_(options.max_rows_per_second, context.clock) {}

  /// Sets the range's counts.
  void run(Range& range, Sides& sides, SuspectBatcher& suspects, const std::stop_token& stop);

  /// On both sides together.
  [[nodiscard]] uint64_t rows_read() const { return rows_read_; }

 private:
  [[nodiscard]] RowForm choose_form(const Pair& pair, Sides& sides) const;
  [[nodiscard]] bool uses_digests(const Pair& pair, RowForm form, Sides& sides) const;
  void narrow_by_digests(Range& range, Sides& sides, const std::stop_token& stop);

  const CompareContext& context_;
  const CompareOptions& options_;
  Pace& source_pace_;
  Pace target_pace_;
  std::atomic<uint64_t> rows_read_ = 0;
};

}  // namespace strait
