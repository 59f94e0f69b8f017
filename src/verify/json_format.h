#pragma once

#include <string>
#include <string_view>

namespace strait {

/// Appends the one spelling of a JSON document: no spaces, sorted keys of which the last duplicate
/// counts, fewest escapes, and numbers by their exact value. Returns false, having appended
/// nothing, for text that is not JSON or nests over 2,000 deep.
bool append_json(std::string_view text, std::string& out);

}  // namespace strait
