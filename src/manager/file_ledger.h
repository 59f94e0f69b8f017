#pragma once

#include <mutex>

#include "engine/source.h"

namespace strait {

/// A Ledger in one JSON file, which the first update creates.
class FileLedger : public Ledger {
 public:
  /// Without a path it is empty and takes no updates.
  explicit FileLedger(FileSystem& files, std::string path = {});

  std::optional<std::string> get(const std::string& key) override;
  std::map<std::string, std::string> list(const std::string& prefix) override;
  void update(const Changes& changes) override;

 private:
  FileSystem& files_;
  std::string path_;
  std::mutex mutex_;
  std::map<std::string, std::string> entries_;
};

/// Waits for its turn at a file that several processes change.
class FileTurn {
 public:
  FileTurn(FileSystem& files, const std::string& path);

 private:
  std::unique_ptr<File> lock_;
};

/// A FileLedger that no other process changes while this lives.
class SharedLedger final : private FileTurn, public FileLedger {
 public:
  SharedLedger(FileSystem& files, const std::string& path)
      : FileTurn(files, path), FileLedger(files, path) {}
};

}  // namespace strait
