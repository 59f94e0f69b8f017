#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "base/file_system.h"
#include "model/chunk.h"

namespace strait::postgresql {

/// The records of one open transaction, on disk until it commits, in frames that each name the
/// subtransaction that wrote them.
class Spool {
 public:
  /// Given some subtransactions, returns those that were rolled back.
  using FindAborted = std::function<std::set<uint32_t>(const std::set<uint32_t>&)>;

  Spool(FileSystem& files, const std::string& directory)
      : file_(files.open(directory, OpenMode::scratch)) {}

  void append(uint32_t subtransaction, std::string_view records);

  /// Frees the memory that append() uses. Call it before the methods below.
  void flush();

  /// Whether no records are left to replay.
  [[nodiscard]] bool empty() const { return replayed_ == size_; }

  /// Moves the next few records to `out`, less those that were rolled back.
  void replay(const FindAborted& find_aborted, ChunkBuilder& out);

 private:
  std::string read(uint64_t offset, size_t size);

  std::unique_ptr<File> file_;
  std::string unwritten_;
  uint64_t size_ = 0;
  uint64_t replayed_ = 0;
};

}  // namespace strait::postgresql
