#pragma once

#include <memory>
#include <string>

#include "base/file_system.h"
#include "model/chunk.h"

namespace strait::postgresql {

/// The records of one open transaction, on disk until it commits.
///
/// They are kept in frames of `size, records, size, subtransaction`, which can be walked from
/// either end, so that memory does not grow with the number of savepoints.
class Spool {
 public:
  Spool(FileSystem& files, const std::string& directory)
      : file_(files.open(directory, OpenMode::scratch)) {}

  void append(uint32_t subtransaction, std::string_view records);

  /// Frees the memory that append() uses. Call it before the methods below.
  void flush();

  /// Drops the records of a subtransaction and of those that began within it.
  void roll_back(uint32_t subtransaction);

  /// Whether no records are left to replay.
  [[nodiscard]] bool empty() const { return replayed_ == size_; }

  /// Moves the next few records to `out`.
  void replay(ChunkBuilder& out);

 private:
  std::string read(uint64_t offset, size_t size);

  std::unique_ptr<File> file_;
  std::string unwritten_;
  uint64_t size_ = 0;
  uint64_t replayed_ = 0;
};

}  // namespace strait::postgresql
