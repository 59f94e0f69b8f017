#pragma once

#include <functional>
#include <span>
#include <string>

#include "connectors/postgresql/connection.h"
#include "model/schema.h"

namespace strait::postgresql {

/// A query of the catalog about the one table in $1.
struct ShapeQuery {
  const char* name;
  std::string sql;
  int fields = 0;
};

/// Answers such queries: from the catalog as it is, or as a trigger once stored their rows.
using Shape = std::function<Result(const ShapeQuery&)>;

[[nodiscard]] Shape live_shape(Connection& connection, TableId table);

/// An expression that gives the rows of all the queries as one JSON value.
[[nodiscard]] std::string shape_expression(std::span<const ShapeQuery> queries);

/// From such a value. It and the result throw MalformedBytes.
[[nodiscard]] Shape stored_shape(std::string_view json);

}  // namespace strait::postgresql
