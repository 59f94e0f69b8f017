#include "engine/part_changes.h"

namespace strait {

std::vector<std::string> later_names(const TableAlteration& alteration,
                                     std::vector<std::string> columns) {
  for (std::string& name : columns) {
    const auto kept =
        std::ranges::find(alteration.kept, name, &TableAlteration::Kept::earlier_name);
    name = kept == alteration.kept.end() ? "" : kept->name;
  }
  return columns;
}

bool is_same_index(const TableAlteration& alteration, const IndexDefinition& before,
                   const IndexDefinition& after) {
  return before.kind == after.kind && before.deferrable == after.deferrable &&
         before.native_is_constraint == after.native_is_constraint &&
         later_names(alteration, before.columns) == after.columns &&
         (before.native == after.native || before.native.empty() || after.native.empty() ||
          (before.name == after.name && renames_columns(alteration)));
}

std::vector<ForeignKey> dropped_foreign_keys(const TableAlteration& alteration) {
  // A parent's names are not compared, as they change without a word to its children.
  return parts_missing_from(
      alteration.after.definition.foreign_keys, alteration.before.definition.foreign_keys,
      [&](const ForeignKey& before, const ForeignKey& after) {
        return before.name == after.name && before.native_options == after.native_options &&
               later_names(alteration, before.columns) == after.columns;
      });
}

}  // namespace strait
