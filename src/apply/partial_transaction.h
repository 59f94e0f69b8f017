#pragma once

#include <map>
#include <string>

#include "engine/target.h"

namespace strait {

/// How far a target has come inside one source transaction. Only a target whose DDL commits by
/// itself ever stops there. It is stored with the rows, before each such statement and after it.
struct PartialTransaction {
  Position position;     ///< Empty for none.
  uint64_t records = 0;  ///< That many of its records are applied.
  uint64_t discards_size = 0;

  /// The tables that the next record was about to change, each with the columns that it had then.
  std::map<std::string, std::string> layouts;
};

[[nodiscard]] std::string serialize_partial_transaction(const PartialTransaction& partial);
[[nodiscard]] PartialTransaction parse_partial_transaction(const TargetState& stored);

/// For PartialTransaction::layouts. Empty for a table that is missing.
[[nodiscard]] std::string layout_of(const std::optional<TargetTable>& table);

}  // namespace strait
