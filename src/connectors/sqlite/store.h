#pragma once

#include <memory>

#include "engine/store.h"

namespace strait::sqlite {

/// Creates the file where it is missing.
[[nodiscard]] std::unique_ptr<Store> open_store(const std::string& path);

}  // namespace strait::sqlite
