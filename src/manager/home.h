#pragma once

#include <memory>
#include <string>

#include "base/file_system.h"
#include "params/operation.h"
#include "trail/file_trail.h"

namespace strait {

/// The folder that holds a pipeline or groups, laid out as GoldenGate's. Cheap to copy.
class Home {
 public:
  Home(FileSystem& files, std::string path) : files_(&files), path_(std::move(path)) {}

  [[nodiscard]] Home absolute() const;

  void create_folders() const;

  /// Creates what is missing, and takes the lock of the pipeline or of one group, which one process
  /// at a time holds.
  [[nodiscard]] std::unique_ptr<File> occupy(const std::string& group = {}) const;
  [[nodiscard]] bool is_occupied(const std::string& group = {}) const;

  [[nodiscard]] FileSystem& files() const { return *files_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// A path from a parameter file, which starts here unless it is absolute.
  [[nodiscard]] std::string resolve(const std::string& path) const;

  /// The shortest form that resolves to the same. Stored so, paths let a home be moved.
  [[nodiscard]] std::string relative(const std::string& path) const;

  /// As relative, for a trail, whose bare prefix is in dirdat.
  [[nodiscard]] std::string trail_name(const std::string& path) const;

  /// The trail of that name, with the home's keys.
  [[nodiscard]] FileTrail trail(const std::string& name = "dirdat/aa",
                                bool requires_encryption = false) const;

  /// Reads GLOBALS afresh.
  [[nodiscard]] Globals globals() const;

  /// As `dirrpt/E1.rpt`.
  [[nodiscard]] std::string group_path(const char* folder, const std::string& group,
                                       const char* suffix) const;

  [[nodiscard]] std::string parameters_path(const std::string& group) const {
    return path_ + "/dirprm/" + group + ".prm";
  }
  [[nodiscard]] std::string settings_path() const { return path_ + "/dirprm/pipeline.json"; }
  [[nodiscard]] std::string passwords_path() const { return path_ + "/dircrd/passwords.json"; }
  [[nodiscard]] std::string ledger_path() const { return path_ + "/dirchk/source.json"; }
  [[nodiscard]] std::string status_path() const { return path_ + "/dirrpt/status.json"; }
  [[nodiscard]] std::string scratch_path() const { return path_ + "/dirtmp"; }
  [[nodiscard]] std::string results_path() const { return path_ + "/dirver"; }
  [[nodiscard]] std::string log_path() const { return path_ + "/ggserr.log"; }
  [[nodiscard]] std::string trail_path() const { return path_ + "/dirdat/aa"; }

 private:
  [[nodiscard]] std::string lock_path(const std::string& group) const {
    return path_ + "/dirpcs/" + (group.empty() ? "home" : group + ".group") + ".lock";
  }

  FileSystem* files_;
  std::string path_;
};

/// Manager's name among the groups'.
inline constexpr const char* kManagerName = "mgr";

}  // namespace strait
