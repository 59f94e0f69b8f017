#pragma once

#include <string>
#include <vector>

#include "engine/inspector.h"
#include "verify/format.h"

namespace strait {

class MappedTable;

/// How one side of a pair is read and hashed. Plain data, but for `mapped`.
struct ReadPlan {
  /// How rows are found again from their normalized keys.
  enum class Search {
    index,
    scan,  ///< There is no key, or the database would not match its other spellings.
  };

  Selection selection;
  std::vector<Format> formats;  ///< One for each column that is compared; any others follow.
  Search search = Search::index;

  /// On a source whose rows pass a mapping. The selection's columns are then this table's.
  std::shared_ptr<const MappedTable> mapped;
};

struct RowHash {
  uint64_t low = 0;
  uint64_t high = 0;

  auto operator<=>(const RowHash&) const = default;
};

[[nodiscard]] RowHash hash_bytes(std::string_view bytes);

/// Puts rows of a ReadPlan in the form that both sides share. Views last until the next call.
class RowEncoder {
 public:
  explicit RowEncoder(const ReadPlan& plan) : plan_(plan) {}

  struct Encoded {
    /// The key's normalized values; in a multiset, the hash of the row.
    std::string_view key;
    std::string_view rest;  ///< The other columns, normalized.
  };

  [[nodiscard]] Encoded encode(Row row);

  /// `row` may hold just the key.
  [[nodiscard]] std::string_view key_of(Row row);

 private:
  void append_normalized(std::string& out, Row row, size_t first, size_t end);

  const ReadPlan& plan_;
  std::string key_;
  std::string rest_;
  std::string scratch_;
};

}  // namespace strait
