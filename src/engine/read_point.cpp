#include "engine/read_point.h"

#include <algorithm>

#include "base/error.h"

namespace strait {

ReadPoint::Seen ReadPoint::saw(uint64_t transaction_id) const {
  const uint64_t id = transaction_id & id_mask;
  const auto precedes = [&](uint64_t other) { return ((id - other) & id_mask) > id_mask / 2; };
  if (first_unseen && !precedes(*first_unseen)) return Seen::no;
  if (precedes(first_unknown))
    return std::ranges::binary_search(running, id) ? Seen::no : Seen::yes;
  if (!first_unseen) return Seen::perhaps;
  throw Error("cannot tell which transactions a read of the source saw",
              "the source is a standby, which does not list those in progress",
              "give the primary as the source, or leave out --home");
}

}  // namespace strait
