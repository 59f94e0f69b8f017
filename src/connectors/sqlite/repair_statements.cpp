#include <absl/strings/str_join.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "connectors/sqlite/selected_rows.h"

namespace strait::sqlite {
namespace {

using Type = StoredValue::Type;

Error unrepairable(const Relation& relation, std::string cause, std::string remedy) {
  return {"cannot repair " + relation.stored.description.name.name, std::move(cause),
          std::move(remedy)};
}

}  // namespace

void require_repairable(const Relation& relation) {
  if (relation.kind != "table") {
    throw unrepairable(relation, "it is a " + relation.kind, "repair the tables behind it");
  }
  if (relation.stored.row_identity.empty()) {
    throw unrepairable(relation, "its columns rowid, _rowid_ and oid hide which row is which",
                       "rename one of them");
  }
}

std::string SelectedRows::written_sql(const Column& column, Value value) const {
  StoredValue stored;
  std::string storage;
  const char* refusal = nullptr;
  if (value.has_bytes()) {
    refusal = column.codec.write(database_, value.bytes(), stored, storage);
  } else if (column.index == relation_.stored.rowid_alias) {
    refusal = "SQLite would make up a number for NULL";
  }
  if (refusal != nullptr) {
    throw Error(fmt::format("cannot write column {} of {}", column.name, selection_.table.name),
                refusal, "give the column a type that holds the value, such as TEXT");
  }
  return to_sql(database_, stored);
}

// `=` alone holds 1 equal to 1.0, -0 to 0 and, under a collation, 'a' to 'A'.
std::string SelectedRows::exact_match(const Column& column, const StoredValue& value) const {
  const std::string literal = to_sql(database_, value);
  std::string match = fmt::format("{} = {}", column.comparable, literal);
  if (value.type == Type::text && relation_.stored.collations[column.index] != "binary") {
    match += fmt::format(" AND {} = {} COLLATE BINARY", column.quoted, literal);
  }
  const Affinity affinity = column.codec.affinity;
  if (!value.is_number() || (affinity != Affinity::untyped && affinity != Affinity::blob)) {
    return match;
  }
  const bool is_real = value.type == Type::real;
  match += fmt::format(" AND typeof({}) = '{}'", column.quoted, is_real ? "real" : "integer");
  if (is_real && value.real == 0 && sqlite3_compileoption_used("ENABLE_MATH_FUNCTIONS") != 0) {
    match +=
        fmt::format(" AND atan2({}, -1) {} 0", column.quoted, std::signbit(value.real) ? '<' : '>');
  }
  return match;
}

std::string SelectedRows::where_one_row(Row before) const {
  Conditions conditions;
  std::set<std::string> pinned;  // The columns that match one stored value, which is not NULL.
  std::string storage;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    if (before[i].is_null()) conditions.push_back(column.quoted + " IS NULL");
    if (!before[i].has_bytes()) continue;
    Conditions choices;
    for (const StoredValue& origin : column.codec.origins(before[i].bytes(), storage)) {
      choices.push_back(exact_match(column, origin));
    }
    if (choices.size() == 1) pinned.insert(column.name);
    conditions.push_back(choices.empty()       ? "0"
                         : choices.size() == 1 ? choices[0]
                                               : '(' + absl::StrJoin(choices, " OR ") + ')');
  }
  const auto is_pinned = [&](const std::string& name) { return pinned.contains(name); };
  const bool is_unique =
      std::ranges::any_of(relation_.stored.indexes, [&](const StoredIndex& index) {
        return index.unique && index.covers_plain_columns &&
               std::ranges::all_of(index.columns, is_pinned);
      });
  if (is_unique) return where(std::move(conditions));
  return fmt::format(" WHERE ({0}) = (SELECT {0} FROM {1}{2} LIMIT 1)",
                     absl::StrJoin(relation_.stored.row_identity, ", "), table_,
                     where(std::move(conditions)));
}

// OR ABORT overrides a table's ON CONFLICT REPLACE, which would delete other rows.
std::string SelectedRows::render(const RowFix& fix) const {
  require_repairable(relation_);
  if (fix.after.empty()) return fmt::format("DELETE FROM {}{};", table_, where_one_row(fix.before));

  std::vector<std::string> names;
  std::vector<std::string> values;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (fix.after[i].is_absent()) continue;
    names.push_back(columns_[i].quoted);
    values.push_back(written_sql(columns_[i], fix.after[i]));
  }
  if (fix.before.empty()) {
    if (names.empty()) return fmt::format("INSERT OR ABORT INTO {} DEFAULT VALUES;", table_);
    return fmt::format("INSERT OR ABORT INTO {} ({}) VALUES ({});", table_,
                       absl::StrJoin(names, ", "), absl::StrJoin(values, ", "));
  }
  ensure(!names.empty(), "an update writes a column");
  for (size_t i = 0; i < names.size(); ++i) names[i] += " = " + values[i];
  return fmt::format("UPDATE OR ABORT {} SET {}{};", table_, absl::StrJoin(names, ", "),
                     where_one_row(fix.before));
}

}  // namespace strait::sqlite
