#pragma once

#include "trail/directory.h"

namespace strait::trail {

[[nodiscard]] std::unique_ptr<TrailReader> open_reader(Directory directory);

}  // namespace strait::trail
