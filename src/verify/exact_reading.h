#pragma once

#include "verify/reading.h"

namespace strait {

/// Reads both sides as of one position, however fast the rows change: reads the source, waits for
/// the pipeline to apply that moment, reads the target together with its checkpoint, and rolls the
/// source's rows forward to that checkpoint with the changes in the trail.
///
/// For a pair that follows_trail(). `before_target_read` may take a lock. Every key is unknown when
/// replication stands still; nullopt when the rows would take too much memory.
[[nodiscard]] std::optional<Reading> read_exactly(
    const PipelineLink& pipeline, Follower& follower, Sides& sides, const Pair& pair,
    std::span<const std::string> keys, const std::stop_token& stop,
    const std::function<void()>& before_target_read = {});

}  // namespace strait
