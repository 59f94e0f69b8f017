#include "connectors/mysql/source/redefinition.h"

#include <algorithm>
#include <set>

namespace strait::mysql {
namespace {

bool is_integer(const std::string& type) {
  return type.ends_with("int") && !type.ends_with("point");
}
bool is_varying_text(const std::string& type) {
  return type == "varchar" || (type.ends_with("text") && !type.starts_with("bytes"));
}
bool is_varying_binary(const std::string& type) {
  return type == "varbinary" || type.ends_with("blob");
}

uint64_t argument(const ColumnDefinition& column, size_t index, uint64_t otherwise) {
  return index < column.arguments.size()
             ? std::strtoull(column.arguments[index].c_str(), nullptr, 10)
             : otherwise;
}

uint64_t length_of(const ColumnDefinition& column) {
  if (column.type.starts_with("tiny")) return 255;
  if (column.type.starts_with("medium")) return 16'777'215;
  if (column.type.starts_with("long")) return UINT32_MAX;
  return argument(column, 0, column.type == "char" ? 1 : 65'535);
}

/// A SET is shown in the order of its labels, so they must keep that too.
bool keeps_labels(const ColumnDefinition& before, const ColumnDefinition& after) {
  const std::set<std::string> old(before.arguments.begin(), before.arguments.end());
  std::vector<std::string> kept = after.arguments;
  std::erase_if(kept, [&](const std::string& label) { return !old.contains(label); });
  return before.type == "set" ? kept == before.arguments : kept.size() == old.size();
}

/// In strict mode, which refuses a value that is out of range. It still rounds, cuts spaces off,
/// and takes a label in any letter case.
bool converts_exactly(const ColumnDefinition& before, const ColumnDefinition& after) {
  const auto both = [&](auto is_of_kind) {
    return is_of_kind(before.type) && is_of_kind(after.type);
  };
  if (both(is_integer) || both(is_varying_binary)) return true;
  if (both(is_varying_text)) return length_of(after) >= length_of(before);
  if (before.type == "enum" || before.type == "set") {
    return is_varying_text(after.type) ||
           (after.type == before.type && keeps_labels(before, after));
  }
  if (before.type != after.type) return false;
  if (before.type == "char") return length_of(after) >= length_of(before);
  if (before.type == "decimal") return argument(before, 1, 0) == argument(after, 1, 0);
  return (before.type == "datetime" || before.type.starts_with("time")) &&
         argument(after, 0, 0) >= argument(before, 0, 0);
}

}  // namespace

bool fills_nulls(const DeclaredColumn& column, bool is_strict) {
  return column.nullable && (!is_strict || column.type.name == "timestamp");
}

Redefinition judge_redefinition(const DeclaredColumn& before, const ColumnDefinition& after,
                                bool is_strict) {
  using enum Redefinition;
  if (before.generated && after.generated) return keeps_values;
  // Outside strict mode, text may take the table's character set and lose characters.
  if (before.generated != after.generated || (after.auto_increment && !before.auto_increment) ||
      (after.not_null && fills_nulls(before, is_strict)) || (!is_strict && before.type.is_text())) {
    return may_alter_values;
  }
  const ColumnDefinition old = read_column_definition(SqlLexer(before.type.spelling));
  if (old.type != after.type || old.is_unsigned != after.is_unsigned ||
      (old.arguments != after.arguments && !is_integer(old.type))) {
    return is_strict && converts_exactly(old, after) ? keeps_values : may_alter_values;
  }
  return before.nullable != after.not_null && before.auto_increment == after.auto_increment
             ? restates
             : keeps_values;
}

}  // namespace strait::mysql
