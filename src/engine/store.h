#pragma once

#include <string>
#include <vector>

namespace strait {

/// A connection to a database in which Strait keeps records of its own. Methods throw Error.
/// Commits are durable. Not thread-safe.
class Store {
 public:
  using Texts = std::vector<std::string>;

  virtual ~Store() = default;

  /// Runs one statement, whose markers are `$1`, `$2`... in the order of their first use. NULL
  /// reads as empty.
  virtual std::vector<Texts> query(const std::string& sql, const Texts& arguments) = 0;
};

}  // namespace strait
