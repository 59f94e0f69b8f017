#pragma once

#include <string>
#include <vector>

namespace strait {

/// The process's arguments. Taking them wipes each password from the memory that process listings
/// show.
class Arguments {
 public:
  Arguments(int count, char** values);

  /// Without the program's name, and in reverse, as CLI11 takes them.
  [[nodiscard]] std::vector<std::string> reversed() const;

  /// `text` with any argument that it quotes replaced by its wiped form.
  [[nodiscard]] std::string redact(std::string text) const;

  [[nodiscard]] const std::vector<std::string>& given() const { return given_; }

 private:
  std::vector<std::string> given_;
  std::vector<std::pair<std::string, std::string>> wiped_;
};

}  // namespace strait
