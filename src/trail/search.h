#pragma once

#include <optional>

#include "trail/directory.h"

/// Finding places by source position, which stays true when a trail was restored and sent again
/// with other offsets.
namespace strait::trail {

/// The last block from which a reader meets every transaction that commits at `resume` or later.
/// The block may start with the end of an earlier one. Throws when that part was purged.
[[nodiscard]] TrailPosition find_resume(const Directory& directory, const Position& resume);

/// The resume position before the transaction that has the record at `place`, which is the offset
/// of a block plus that of a record in it.
[[nodiscard]] Position resume_before(const Directory& directory, TrailPosition place);

/// The resume position before the oldest transaction that is still whole.
[[nodiscard]] Position oldest_resume(const Directory& directory);

/// Of a trail that has a file.
[[nodiscard]] std::string trail_id_of(const Directory& directory);

/// The offset by which people name a record: `rest` is the block's records from that one on.
[[nodiscard]] uint64_t record_offset(const TrailBlock& block, std::string_view rest);

}  // namespace strait::trail
