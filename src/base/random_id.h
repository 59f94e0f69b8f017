#pragma once

#include <cstdint>
#include <string>

namespace strait {

[[nodiscard]] uint64_t random_number();

/// Sixteen lower-case hex digits that name one pipeline, trail or process.
[[nodiscard]] std::string random_id();

}  // namespace strait
