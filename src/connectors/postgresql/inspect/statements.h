#pragma once

#include <string>

#include "connectors/postgresql/inspect/catalog.h"

namespace strait::postgresql {

/// Inspector::render.
[[nodiscard]] std::string render_fix(const KnownTable& table, const Selection& rows,
                                     const RowFix& fix);

}  // namespace strait::postgresql
