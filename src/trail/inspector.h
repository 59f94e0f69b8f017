#pragma once

#include <optional>
#include <string>

#include "trail/block_scanner.h"

namespace strait::trail {

/// Reads a trail, or one file of it, once through and changes nothing. It stops at the end that was
/// published when it started; a copy without an end file is read as far as it goes.
class Inspector {
 public:
  /// `path` is a trail file, or a directory and prefix such as `home/dirdat/aa`.
  Inspector(FileSystem& files, const std::string& path, std::shared_ptr<TrailKeys> keys = {});

  [[nodiscard]] const FileHeader& first_file() const { return first_file_; }
  [[nodiscard]] uint64_t file_count() const { return last_sequence_ - first_file_.sequence + 1; }

  /// The file of the block that next() last returned.
  [[nodiscard]] const std::string& path() const { return scanner_->path(); }

  [[nodiscard]] std::optional<TrailBlock> next();

 private:
  void open_one_file(FileSystem& files, const std::string& path);
  void open_whole_trail(FileSystem& files, const std::string& path);
  void enter(BlockScanner scanner);
  [[nodiscard]] bool at_end() const;

  std::shared_ptr<TrailKeys> keys_;
  std::optional<Directory> directory_;
  std::optional<PublishedEnd> end_;
  FileHeader first_file_;
  uint64_t last_sequence_ = 0;
  std::optional<BlockScanner> scanner_;
  BlockDecoder decoder_;
};

}  // namespace strait::trail
