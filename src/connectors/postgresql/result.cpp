#include "connectors/postgresql/result.h"

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace strait::postgresql {

int64_t ResultRow::integer(int column) const {
  return std::strtoll(PQgetvalue(result_, row_, column), nullptr, 10);
}

std::vector<std::string> ResultRow::strings(int column) const {
  if (is_null(column)) return {};
  return nlohmann::json::parse(text(column));
}

ResultRow Result::front() const {
  ensure(!empty(), "a query returns a row");
  return begin();
}

uint64_t Result::affected() const { return std::strtoull(PQcmdTuples(result_.get()), nullptr, 10); }

}  // namespace strait::postgresql
