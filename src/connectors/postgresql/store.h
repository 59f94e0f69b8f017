#pragma once

#include <memory>

#include "engine/database_url.h"
#include "engine/store.h"

namespace strait::postgresql {

[[nodiscard]] std::unique_ptr<Store> open_store(const DatabaseUrl& url);

}  // namespace strait::postgresql
