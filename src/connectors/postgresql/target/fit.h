#pragma once

#include <optional>
#include <string_view>

#include "connectors/postgresql/columns.h"
#include "engine/target_table.h"

namespace strait::postgresql {

/// `holds` counts on a ValueGuard to refuse what the server would round or cut.
[[nodiscard]] Fit fit(const ColumnType& source, const DeclaredType& target);

/// Refuses the values of one source column that the target column would alter without an error.
class ValueGuard {
 public:
  ValueGuard(const ColumnType& source, const ColumnType& target);

  /// Why the value does not fit, or null when it does.
  [[nodiscard]] const char* objection(std::string_view value) const {
    return needed_ ? inspect(value) : nullptr;
  }

 private:
  [[nodiscard]] const char* inspect(std::string_view value) const;

  std::optional<int> max_characters_;
  std::optional<int> max_scale_;
  std::optional<int> max_bits_;
  bool drops_trailing_spaces_ = false;
  bool refuses_nul_ = false;
  bool needed_ = false;
};

}  // namespace strait::postgresql
