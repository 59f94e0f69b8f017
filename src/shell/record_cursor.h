#pragma once

#include "trail/inspector.h"

namespace strait::shell {

/// A record that Logdump shows: a change, or a table's new definition.
struct DumpedRecord {
  uint64_t offset = 0;
  size_t length = 0;
  Record record;
  const TableSchema* table = nullptr;
  uint64_t csn = 0;
  uint64_t transaction_id = 0;
  UnixMicros time = 0;  ///< 0 in a transaction that began in an earlier file.
  bool is_first = false;
  bool is_last = false;
};

/// Walks forward through one trail file.
class RecordCursor {
 public:
  RecordCursor(const std::string& path, std::shared_ptr<TrailKeys> keys);

  [[nodiscard]] const trail::FileHeader& header() const { return inspector_.first_file(); }

  /// Null at the end. Valid until the next call.
  [[nodiscard]] const DumpedRecord* next();

  /// Of the last record given, or 0.
  [[nodiscard]] uint64_t offset() const { return current_.offset; }

 private:
  trail::Inspector inspector_;
  std::optional<TrailBlock> block_;
  std::optional<TrailBlock> ahead_;
  RecordReader records_{{}, nullptr};
  DumpedRecord current_;
  bool has_begun_ = false;
};

}  // namespace strait::shell
