#pragma once

#include "engine/registry.h"
#include "manager/home.h"

/// The headers of this folder are the typed operations on a home's Manager, groups and databases.
/// The shell is one front over them. Each throws Error, and logs any warning.
namespace strait {

struct Site {
  const Registry& registry;
  Home home;                         ///< With an absolute path.
  std::optional<DatabaseUrl> login;  ///< DBLOGIN's.

  /// Throws when there is none.
  [[nodiscard]] const DatabaseUrl& database() const {
    if (!login) throw Error("cannot do that", "there is no database login", "use DBLOGIN first");
    return *login;
  }
};

}  // namespace strait
