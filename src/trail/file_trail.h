#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/file_system.h"
#include "trail/directory.h"
#include "trail/trail.h"

namespace strait {

struct TrailOptions {
  uint64_t file_size = 64 << 20;  ///< A file that has reached it is followed by a new one.
  bool compress = false;          ///< zstd, block by block.
  std::string key;                ///< Of the trail's TrailKeys; empty for no encryption.
  std::string trail_id;           ///< For a trail that is new; empty for a random one.
};

/// Which of the files before the writer's a purge takes, oldest first.
struct PurgePolicy {
  bool uses_checkpoints = true;  ///< Only those that every reader has passed; none without readers.
  size_t kept_files = 1;
  std::function<bool(const std::string& path)> is_old_enough;  ///< May be empty.
};

/// A trail kept as files in one directory: `dirdat/aa000000000`, `dirdat/aa000000001`...
/// docs/trail-format.md specifies the bytes. Thread-safe, and cheap to copy.
class FileTrail {
 public:
  /// `path` is the directory and the two-character prefix, such as `home/dirdat/aa`.
  FileTrail(FileSystem& files, const std::string& path, std::shared_ptr<TrailKeys> keys = {});

  [[nodiscard]] const trail::Directory& directory() const { return directory_; }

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

  /// Returns the paths that it removed.
  std::vector<std::string> purge(const PurgePolicy& policy = {}) const;

  /// Bytes in the trail's files.
  [[nodiscard]] uint64_t disk_size() const;

  /// Removes the trail's files and checkpoints. Refuses while it has a writer.
  void destroy() const;

 private:
  trail::Directory directory_;
};

}  // namespace strait
