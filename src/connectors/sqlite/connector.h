#pragma once

#include "engine/registry.h"

namespace strait::sqlite {

/// SQLite files as targets: `sqlite:app.db` or `sqlite:///abs/app.db`.
[[nodiscard]] Connector connector();

}  // namespace strait::sqlite
