#include "trail/file_trail.h"

#include <algorithm>

#include "base/error.h"
#include "base/failpoint.h"
#include "trail/reader.h"
#include "trail/writer.h"

namespace strait {

FileTrail::FileTrail(FileSystem& files, const std::string& path) : directory_(files, path) {}

std::unique_ptr<TrailWriter> FileTrail::open_writer(const TrailOptions& options) const {
  return trail::open_writer(directory_, options);
}

std::unique_ptr<TrailReader> FileTrail::open_reader() const {
  return trail::open_reader(directory_);
}

void FileTrail::save_checkpoint(const std::string& reader, TrailPosition position) const {
  directory_.save_checkpoint(reader, position);
}

std::optional<TrailPosition> FileTrail::checkpoint(const std::string& reader) const {
  return directory_.checkpoint(reader);
}

size_t FileTrail::purge() const {
  const std::vector<TrailPosition> checkpoints = directory_.checkpoints();
  const auto end = directory_.published_end();
  if (checkpoints.empty() || !end) return 0;
  const uint64_t first_needed = std::min(std::ranges::min(checkpoints), end->position).sequence;
  size_t removed = 0;
  for (const uint64_t sequence : directory_.sequences()) {
    if (sequence >= first_needed) break;
    directory_.remove_file(sequence);
    ++removed;
    failpoint("trail.purge");
  }
  return removed;
}

uint64_t FileTrail::disk_size() const {
  FileSystem& files = directory_.files();
  uint64_t total = 0;
  for (const uint64_t sequence : directory_.sequences()) {
    const std::string path = directory_.file_path(sequence);
    try {
      total += files.open(path, OpenMode::read)->size();
    } catch (const Error&) {
      if (files.exists(path)) throw;  // Otherwise it was purged since the listing.
    }
  }
  return total;
}

void FileTrail::destroy() const { directory_.remove_all(); }

}  // namespace strait
