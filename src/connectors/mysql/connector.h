#pragma once

#include "engine/registry.h"

namespace strait::mysql {

/// MySQL and MariaDB. Either scheme reaches either server.
[[nodiscard]] Connector connector();

}  // namespace strait::mysql
