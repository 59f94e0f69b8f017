#include "mapping/conflict_rules.h"

#include <array>

namespace strait {

std::string_view to_string(ConflictKind kind) {
  constexpr std::array kNames{"INSERTROWEXISTS", "UPDATEROWEXISTS",  "UPDATEROWMISSING",
                              "DELETEROWEXISTS", "DELETEROWMISSING", "TRUNCATED",
                              "REFUSED"};
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace strait
