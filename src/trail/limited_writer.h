#pragma once

#include <functional>
#include <memory>

#include "trail/disk_limit.h"
#include "trail/file_trail.h"

namespace strait {

/// Opens a writer whose append() waits, with a warning, while the limit is reached. `on_pause`
/// hears when that starts and ends. A transaction is never held up by its own size alone.
[[nodiscard]] std::unique_ptr<TrailWriter> open_limited_writer(const FileTrail& trail,
                                                               TrailOptions options,
                                                               const DiskLimit& limit,
                                                               std::function<void(bool)> on_pause,
                                                               std::stop_token stop);

}  // namespace strait
