#pragma once

#include <functional>

#include "engine/source.h"
#include "trail/file_trail.h"

namespace strait {

struct TrailStreamOptions {
  std::string reader;   ///< The name under which it holds back the purge.
  bool purges = false;  ///< It deletes the files that every reader has passed.
  bool ends_with_trail = false;
  const TrailWriter* copy = nullptr;  ///< Checked to have the same history as far as it goes.

  /// Hears of each block, and of the end of the trail as a null one.
  std::function<void(const TrailBlock*, bool is_encrypted)> on_block;
};

/// What a pump reads: a trail from the block that has `resume`, which may start earlier. An empty
/// chunk means that it has ended.
[[nodiscard]] std::unique_ptr<ChangeStream> open_trail_stream(const FileTrail& trail,
                                                              const Position& resume,
                                                              TrailStreamOptions options,
                                                              std::stop_token stop);

}  // namespace strait
