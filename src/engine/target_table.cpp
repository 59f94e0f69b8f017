#include "engine/target_table.h"

#include <fmt/core.h>

namespace strait {

Error target_drifted(const TableBinding& binding, size_t expected, size_t found) {
  return {
      fmt::format("table {} on the target differs from the source", binding.target.name.display()),
      found < expected ? "a row that the source updated or deleted is missing from the target"
                       : "the target has a row that the source did not have",
      fmt::format("mend the row on the target and run the same command again, or add "
                  "--reload {} to copy the table afresh",
                  binding.source->name.display()),
      ErrorCode{found < expected ? sqlstate::kNoRow : sqlstate::kDuplicate}};
}

Error value_does_not_fit(const TableBinding& binding, size_t source_index, std::string_view why,
                         const char* sqlstate) {
  const TargetColumn& column = binding.target_column(source_index);
  return {fmt::format("column {} of {} on the target cannot hold a value", column.name,
                      binding.target.name.display()),
          fmt::format("{}, and the column is {}", why, column.type.native),
          "change the target column to a type that holds it, then run the same command again",
          ErrorCode{sqlstate}};
}

Error lease_lost() {
  return {"this process may no longer write to the target",
          "another process has taken over the pipeline, or its checkpoint row was changed",
          "let the other process run; if there is none, run the same command again"};
}

Error state_too_new(int64_t version) {
  return {"cannot read Strait's checkpoint on the target",
          fmt::format("it has format version {}, and this release reads up to {}", version,
                      kTargetStateVersion),
          "run the release of Strait that wrote it, or a later one"};
}

}  // namespace strait
