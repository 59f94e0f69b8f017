#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/clock.h"
#include "model/schema.h"

namespace strait {

/// Orders all writes to a row, alike on every node. A write outranks all that its node had seen.
struct Rank {
  UnixMicros epoch = 0;  ///< The preferred node's latest stamp that its node had heard of.
  UnixMicros stamp = 0;
  std::string node;  ///< Empty for a write that every node has.

  auto operator<=>(const Rank&) const = default;
};

/// A hash of a table's name and a row's key.
using RowId = std::array<uint64_t, 2>;

/// A row that the database refused, to be tried again.
struct ParkedRow {
  int64_t conflict = 0;
  TableName table;
  std::string schema;  ///< Serialized.
  std::string image;   ///< Of that schema. At least its key is there.
};

/// What a node knows of a row's writes, while some node may still send one that has not seen them.
struct RowVersion {
  uint64_t table = 0;
  Rank head;  ///< Of the write that the row shows.
  bool is_deleted = false;

  // A delta column is the value that the highest insert gave it, plus the differences of all
  // updates that had seen that insert. A deleted row keeps its sums, as an update may outrank that.

  Rank born;
  std::map<std::string, std::string> owed;  ///< By column: what the table lacks of the sum.
  std::set<std::string> nulls;              ///< Those that `head` set to NULL, which counts as 0.

  std::optional<ParkedRow> parked;
};

/// All but `table`.
[[nodiscard]] std::string encode_version(const RowVersion& version);

/// Throws MalformedBytes.
[[nodiscard]] RowVersion decode_version(std::string_view bytes);

}  // namespace strait
