#pragma once

#include <fmt/core.h>

#include "connectors/postgresql/sql.h"

namespace strait::postgresql {

/// Of the logical messages that hold a Mark.
inline constexpr std::string_view kMarkPrefix = "strait_mark";

[[nodiscard]] inline std::string mark_statement(const std::string& mark) {
  return fmt::format("SELECT pg_logical_emit_message(true, '{}', {}::text)", kMarkPrefix,
                     literal(mark));
}

}  // namespace strait::postgresql
