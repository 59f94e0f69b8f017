#pragma once

#include <string>

#include "connectors/mysql/binlog/table_map.h"

namespace strait::mysql {

/// The bytes of a DATE, TIME, DATETIME or TIMESTAMP, in today's format or an older one. `scale` is
/// at most 6.
[[nodiscard]] size_t temporal_size(StoredType type, unsigned scale);

/// In the canonical encoding. Throws MalformedBytes.
void append_temporal(std::string& out, std::string_view stored, StoredType type, unsigned scale);

/// A value of such a type inside binary JSON, as MySQL prints it there.
void append_json_temporal(std::string& out, std::string_view stored, StoredType type);

}  // namespace strait::mysql
