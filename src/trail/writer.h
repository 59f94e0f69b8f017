#pragma once

#include "trail/directory.h"
#include "trail/file_trail.h"

namespace strait::trail {

/// Locks and recovers the trail, and publishes its end.
[[nodiscard]] std::unique_ptr<TrailWriter> open_writer(Directory directory,
                                                       const TrailOptions& options);

}  // namespace strait::trail
