#pragma once

#include <memory>
#include <string>

#include "base/file_system.h"
#include "trail/directory.h"
#include "trail/trail.h"

namespace strait {

struct TrailOptions {
  uint64_t file_size = 64 << 20;  ///< A file that has reached it is followed by a new one.
  bool compress = false;          ///< zstd, block by block.
};

/// A trail kept as files in one directory: `dirdat/aa000000000`, `dirdat/aa000000001`...
/// docs/trail-format.md specifies the bytes. Thread-safe, and cheap to copy.
class FileTrail {
 public:
  /// `path` is the directory and the two-character prefix, such as `home/dirdat/aa`.
  FileTrail(FileSystem& files, const std::string& path);

  /// Creates the trail, or cuts it back to its last whole commit. Refuses a second writer.
  [[nodiscard]] std::unique_ptr<TrailWriter> open_writer(const TrailOptions& options) const;

  /// A reader at the start of the oldest file. After a purge, that may be inside a transaction.
  /// A writer must have created the trail.
  [[nodiscard]] std::unique_ptr<TrailReader> open_reader() const;

  /// Durably records that the reader called `reader` may need everything from `position` on.
  void save_checkpoint(const std::string& reader, TrailPosition position) const;

  [[nodiscard]] std::optional<TrailPosition> checkpoint(const std::string& reader) const;

  /// Stops keeping files for the readers whose names start so.
  void forget_readers(const std::string& prefix) const { directory_.remove_checkpoints(prefix); }

  /// Removes the files that every reader with a checkpoint has passed; none when there is no such
  /// reader, and never one that the writer needs to recover. Returns how many.
  size_t purge() const;

  /// Bytes in the trail's files.
  [[nodiscard]] uint64_t disk_size() const;

  /// Removes the trail's files and checkpoints. Refuses while it has a writer.
  void destroy() const;

 private:
  trail::Directory directory_;
};

}  // namespace strait
