#include "manager/home.h"

#include <fmt/core.h>

#include "base/error.h"

namespace strait {

std::unique_ptr<File> Home::occupy() const {
  files_->create_directories(path_);
  for (const char* folder :
       {"dirchk", "dircrd", "dirdat", "dirpcs", "dirprm", "dirrpt", "dirtmp"}) {
    files_->create_directories(fmt::format("{}/{}", path_, folder));
  }
  auto lock = files_->open(lock_path(), OpenMode::write);
  if (!lock->try_lock()) {
    throw Error(fmt::format("cannot use the home {}", path_),
                "another Strait process is running in it",
                "stop that process first, or choose another home with --home");
  }
  return lock;
}

bool Home::is_occupied() const {
  return files_->exists(lock_path()) && files_->open(lock_path(), OpenMode::read)->is_locked();
}

}  // namespace strait
