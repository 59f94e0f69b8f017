#pragma once

#include "manager/admin/site.h"
#include "manager/groups/own_groups.h"

namespace strait {

/// Throws when the home has no such group.
[[nodiscard]] GroupState require_group(const Site& site, const std::string& name);

/// A group that cannot start while this lives, so that it may be changed.
class StoppedGroup {
 public:
  StoppedGroup(const Site& site, const std::string& name);

  /// Undoes it on the database of its file, or else of the login.
  void release(const Site& site);

  OwnGroup own;

 private:
  std::unique_ptr<File> lock_;
};

}  // namespace strait
