#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mapping/ordered_values.h"
#include "mapping/text_values.h"
#include "mapping/unfit_policy.h"
#include "model/value.h"

namespace strait {

/// Stands between one source column and one target column, for load, apply and compare alike.
/// Immutable.
class ValueGuard {
 public:
  ValueGuard(const ColumnType& source, const ColumnType& target, const UnfitPolicy& policy = {});

  /// What can go wrong between these types, in the order that values are tested for it.
  [[nodiscard]] const std::vector<Misfit>& risks() const { return risks_; }

  /// Whether admit() can change a value.
  [[nodiscard]] bool may_alter() const;

  /// Returns the misfit at which the policy stops, having changed nothing. Otherwise `value` is
  /// left as the target can hold it: as it was, NULL, or a view of `scratch`.
  [[nodiscard]] std::optional<Misfit> admit(Value& value, std::string& scratch) const;

 private:
  void assess_order(const ColumnType& source, const ColumnType& target);
  void assess_text(const ColumnType& source, const ColumnType& target);
  [[nodiscard]] bool has(Misfit misfit, std::string_view value) const;
  [[nodiscard]] std::string mend(Misfit misfit, std::string_view value) const;

  UnfitPolicy policy_;
  std::vector<Misfit> risks_;

  Family family_ = Family::none;
  ValueRange range_;
  int scale_ = 0;
  bool refuses_point_ = false;

  LengthLimit length_;
  Unwanted nul_;
  Unwanted wide_characters_;
  bool padded_ = false;
};

}  // namespace strait
