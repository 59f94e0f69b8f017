#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "engine/target.h"

namespace strait::sqlite {

/// `path` is absolute. The file is opened at first use, and created only by take_over.
[[nodiscard]] std::unique_ptr<Target> open_target(std::string path, std::stop_token stop);

}  // namespace strait::sqlite
