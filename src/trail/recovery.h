#pragma once

#include "trail/directory.h"
#include "trail/format.h"

namespace strait::trail {

struct RecoveredTrail {
  FileHeader last_file;
  TrailPosition end;  ///< Durable, between transactions, and the end of the last file.
  Position resume;
  Landmark landmark;
};

/// Creates the trail with that header, or cuts it back to its last whole commit. The caller holds
/// the lock. Throws, and changes nothing, when what is broken is known to have been durable.
[[nodiscard]] RecoveredTrail recover(const Directory& directory, const FileHeader& first_file);

}  // namespace strait::trail
