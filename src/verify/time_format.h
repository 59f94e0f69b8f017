#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "verify/format.h"

namespace strait {

/// Throws unless the system knows a zone of this name.
[[nodiscard]] std::shared_ptr<const Zone> load_zone(const std::string& name);

// These append a canonical encoding. They return false, having appended nothing, for text that
// is not of their kind.

/// For a time of day or a duration.
bool append_time(std::string_view text, std::optional<int> scale, std::string& out);

/// For the kinds `date`, `timestamp` and `instant`. In UTC when the format has a zone.
bool append_timestamp(std::string_view text, const Format& format, std::string& out);

/// A source's timestamp on the target's clock, unrounded.
bool append_target_timestamp(std::string_view text, const FormatPair& formats, std::string& out);

}  // namespace strait
