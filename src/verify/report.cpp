#include "verify/report.h"

#include <algorithm>

namespace strait {

std::string to_string(Verdict verdict) {
  if (verdict == Verdict::equal) return "equal";
  return verdict == Verdict::different ? "different" : "incomplete";
}

Verdict TableReport::verdict() const {
  if (error || in_flight > 0) return Verdict::incomplete;
  return missing + extra + changed > 0 || !mismatches.empty() ? Verdict::different : Verdict::equal;
}

Verdict CompareReport::verdict() const {
  Verdict worst = Verdict::equal;
  for (const TableReport& table : tables) worst = std::max(worst, table.verdict());
  return worst;
}

}  // namespace strait
