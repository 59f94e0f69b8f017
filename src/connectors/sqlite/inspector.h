#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "engine/inspector.h"

namespace strait::sqlite {

/// Throws when there is no such file. It is opened for writing only by the first repair.
[[nodiscard]] std::unique_ptr<Inspector> open_inspector(std::string path, std::stop_token stop);

}  // namespace strait::sqlite
