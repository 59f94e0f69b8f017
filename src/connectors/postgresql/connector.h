#pragma once

#include "engine/registry.h"

namespace strait::postgresql {

[[nodiscard]] Connector connector();

}  // namespace strait::postgresql
