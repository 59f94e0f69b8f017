#pragma once

#include <cstdint>
#include <string_view>

#include "model/position.h"

namespace strait::postgresql {

/// A byte offset in the write-ahead log.
using Lsn = uint64_t;

/// `00000001/0A2B3C4D`: padded so that it sorts, and still valid as a pg_lsn.
[[nodiscard]] Position to_position(Lsn lsn);

/// As to_position, reusing the memory of `out`.
void format_position(Lsn lsn, Position& out);

/// Reads a pg_lsn or a Position. Empty text is 0. Throws MalformedBytes.
[[nodiscard]] Lsn parse_lsn(std::string_view text);

/// Of an empty logical message, which a compare writes so that idle replication advances past it.
inline constexpr const char* kNudgePrefix = "strait compare";

}  // namespace strait::postgresql
