#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/chunk.h"

namespace strait {

/// One line of a discard file, which docs/errors.md specifies.
struct Discard {
  enum class Kind {
    change,       ///< It was not applied.
    transaction,  ///< Nor was any of its transaction.
    capture,      ///< An Extract could not map it, so it never reached a trail.
    note,         ///< It is only recorded, and not to be replayed.
    overtaken,    ///< No change: later ones have reached the rows or columns under `keys`.
  };

  Kind kind = Kind::change;
  std::string trail;  ///< Empty for a row of a load, which no restart reads again.
  Position position;
  std::vector<uint64_t> keys;  ///< Hashes of its row's keys; see row_keys.

  uint64_t csn = 0;
  uint64_t transaction_id = 0;
  UnixMicros commit_time = 0;
  std::string rule;
  TableName target;
  std::string error;
  std::string sqlstate;
  SchemaRef schema;
  RecordKind operation = RecordKind::insert;
  std::string before;
  std::string after;
  std::string tokens;
  std::string group;

  /// The change, with views into this.
  [[nodiscard]] Record record() const {
    return {.kind = operation, .before = before, .after = after, .tokens = tokens};
  }
};

/// With its newline.
[[nodiscard]] std::string to_line(const Discard& discard);

/// Throws MalformedBytes.
[[nodiscard]] Discard parse_discard(std::string_view line);

/// Stands for every row of the table in that target.
[[nodiscard]] uint64_t table_key(const TableSchema& table, const TableName& target);

/// Of the row before the change and after it. None for a table without a key.
[[nodiscard]] std::vector<uint64_t> row_keys(const TableSchema& table, const TableName& target,
                                             const Record& record);

/// Stands for one column of the row that has that key.
[[nodiscard]] uint64_t column_key(uint64_t row_key, const Column& column);

}  // namespace strait
