#pragma once

#include "params/cursor.h"

namespace strait::params {

/// Reads as much as makes one expression. Without `ansi_quotes`, `"x"` is text and not a name.
[[nodiscard]] Expr parse_expression(Cursor& in, bool ansi_quotes);

}  // namespace strait::params
