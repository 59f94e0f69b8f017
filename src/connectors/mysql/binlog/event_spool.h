#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/file_system.h"
#include "connectors/mysql/binlog/event.h"

namespace strait::mysql {

/// The events of one transaction until its outcome is known: the last MiB in memory, and the rest
/// in a scratch file. It keeps their types, flags and bodies. First written, then read.
class EventSpool {
 public:
  EventSpool(FileSystem& files, std::string directory)
      : files_(&files), directory_(std::move(directory)) {}

  void append(const Event& event);

  [[nodiscard]] uint64_t size() const { return spilled_ + tail_.size(); }

  /// Goes back to an earlier size().
  void truncate(uint64_t size);

  void clear();
  void rewind() { read_ = 0; }

  /// Valid until the next call.
  [[nodiscard]] std::optional<Event> next();

 private:
  void spill(std::string_view bytes);
  std::string_view read(size_t size);

  FileSystem* files_;
  std::string directory_;
  std::unique_ptr<File> file_;
  uint64_t spilled_ = 0;
  std::string tail_;

  uint64_t read_ = 0;
  std::string window_;  ///< Of the file, from `window_start_`.
  uint64_t window_start_ = 0;
};

}  // namespace strait::mysql
