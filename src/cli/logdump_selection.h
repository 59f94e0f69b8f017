#pragma once

#include <functional>
#include <span>

#include "cli/logdump.h"
#include "trail/trail.h"

namespace strait {

/// A record with what surrounds it. Valid only during the call that it is passed to.
struct SelectedRecord {
  const std::string& file;
  const TrailBlock& block;
  const Record& record;
  std::span<const TableSchema* const> tables;  ///< Those that the record names.

  /// Missing between transactions, and in one that began before the first file.
  std::optional<uint64_t> csn;
  std::optional<uint64_t> transaction_id;
};

/// Reads the trail once and visits the records that pass the filters, in order.
void select_records(const LogdumpOptions& options,
                    const std::function<void(const SelectedRecord&)>& visit);

}  // namespace strait
