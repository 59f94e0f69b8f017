#pragma once

#include <cstdint>

namespace strait {

struct DiskLimit {
  uint64_t most_bytes = UINT64_MAX;           ///< Of one trail's files.
  uint64_t least_free = uint64_t{256} << 20;  ///< On its disk.

  bool operator==(const DiskLimit&) const = default;
};

}  // namespace strait
