#pragma once

#include <string>
#include <string_view>

#include "verify/format.h"

namespace strait {

/// Appends the one spelling of a number's exact value, rounded as `format` allows. Returns false,
/// having appended nothing, when `text` is no number.
bool append_number(std::string_view text, const Format& format, std::string& out);

}  // namespace strait
