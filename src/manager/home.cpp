#include "manager/home.h"

#include <fmt/core.h>

#include <filesystem>
#include "base/error.h"

namespace strait {

std::unique_ptr<File> Home::occupy(const std::string& group) const {
  files_->create_directories(path_);
  for (const char* folder :
       {"dirchk", "dircrd", "dirdat", "dirpcs", "dirprm", "dirrpt", "dirtmp"}) {
    files_->create_directories(fmt::format("{}/{}", path_, folder));
  }
  auto lock = files_->open(
      group.empty() ? lock_path() : fmt::format("{}/dirpcs/{}.group.lock", path_, group),
      OpenMode::write);
  if (!lock->try_lock()) {
    if (!group.empty())
      throw Error("cannot use group " + group, "it is running", "stop that process first");
    throw Error(fmt::format("cannot use the home {}", path_),
                "another Strait process is running in it",
                "stop that process first, or choose another home with --home");
  }
  return lock;
}

std::string Home::resolve(const std::string& path) const {
  return (std::filesystem::path(path_) / path).lexically_normal();
}

bool Home::is_occupied() const {
  return files_->exists(lock_path()) && files_->open(lock_path(), OpenMode::read)->is_locked();
}

}  // namespace strait
