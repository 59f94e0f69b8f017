#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "trail/keys.h"
#include "trail/trail.h"

namespace strait::trail {

/// What the writer tells readers after each sync.
struct PublishedEnd {
  std::string trail_id;
  TrailPosition position;
};

/// Overwrites the end file in place, without a sync.
void write_end(File& end_file, const PublishedEnd& end);

/// Rides out a write in progress. Nullopt when the file is not intact, as after a power cut.
[[nodiscard]] std::optional<PublishedEnd> read_end(File& end_file, const std::string& path);

/// `dirdat/aa` for `dirdat/aa000000007`; nullopt for a name of any other form.
[[nodiscard]] std::optional<std::string> trail_of_file(const std::string& path);

/// The names of one trail's files, and the small files beside them.
class Directory {
 public:
  /// `path` is the directory and the prefix, such as `home/dirdat/aa`.
  Directory(FileSystem& files, const std::string& path, std::shared_ptr<TrailKeys> keys = {});

  [[nodiscard]] FileSystem& files() const { return *files_; }
  [[nodiscard]] TrailKeys* keys() const { return keys_.get(); }
  [[nodiscard]] const std::string& trail_path() const { return path_; }
  [[nodiscard]] std::string file_path(uint64_t sequence) const;
  [[nodiscard]] std::string end_path() const { return path_ + ".end"; }

  /// Of the files that exist, ascending.
  [[nodiscard]] std::vector<uint64_t> sequences() const;

  /// Nullopt when the end file is missing or not intact.
  [[nodiscard]] std::optional<PublishedEnd> published_end() const;

  /// Creates the directory and takes the writer's lock, which lasts as long as the result.
  [[nodiscard]] std::unique_ptr<File> lock() const;

  void save_checkpoint(const std::string& reader, TrailPosition position) const;
  [[nodiscard]] std::optional<TrailPosition> checkpoint(const std::string& reader) const;
  [[nodiscard]] std::vector<TrailPosition> checkpoints() const;
  void remove_checkpoints(const std::string& reader_prefix) const;

  /// Durable on return, so that a crash among several removals cannot leave a gap.
  void remove_file(uint64_t sequence) const;

  void remove_all() const;
  void sync() const { files_->sync_directory(directory_); }

 private:
  /// What follows the prefix in each name that has it.
  [[nodiscard]] std::vector<std::string> suffixes() const;
  [[nodiscard]] std::string checkpoint_path(const std::string& reader) const;
  [[nodiscard]] std::optional<TrailPosition> read_checkpoint(const std::string& path) const;

  FileSystem* files_;
  std::string path_;
  std::string directory_;
  std::string prefix_;
  std::shared_ptr<TrailKeys> keys_;
};

}  // namespace strait::trail
