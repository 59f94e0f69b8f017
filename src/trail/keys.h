#pragma once

#include <string>

namespace strait {

/// The keys that trail files name. Thread-safe.
class TrailKeys {
 public:
  virtual ~TrailKeys() = default;

  /// The name of the version of `key` that a new file gets.
  [[nodiscard]] virtual std::string current_version(const std::string& key) = 0;

  /// Throws when there is no such version.
  [[nodiscard]] virtual std::string secret(const std::string& version) = 0;

  /// A file that is not encrypted is refused, since anyone could have written it.
  bool required = false;
};

}  // namespace strait
