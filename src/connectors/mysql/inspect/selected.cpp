#include "connectors/mysql/inspect/selected.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/bytes.h"
#include "connectors/mysql/canonical.h"
#include "connectors/mysql/sql.h"

namespace strait::mysql {

Selected::Selected(const Selection& rows, std::vector<DeclaredColumn> declared)
    : rows_(rows), declared_(std::move(declared)) {
  for (const Selection::Column& selected : rows.columns) columns_.push_back(column(selected.name));
}

const DeclaredColumn& Selected::column(const std::string& name) const {
  if (const DeclaredColumn* found = find_column(declared_, name)) return *found;
  throw Error("cannot read " + rows_.table.display(),
              fmt::format("it has no column {} that this user may read", name),
              "check the name and the privileges, then compare again");
}

std::string Selected::from_where(std::string_view condition) const {
  // The line break ends a comment in the predicate.
  return fmt::format(" FROM {} WHERE ({}){}", quote_table(rows_.table), condition,
                     rows_.predicate.empty() ? "" : " AND (" + rows_.predicate + "\n)");
}

std::string Selected::among(std::span<const Value> keys) const {
  std::string list;
  std::string alternatives = "false";
  for (size_t start = 0; start < keys.size(); start += rows_.key_size) try {
      std::string condition;
      for (size_t i = 0; i < rows_.key_size; ++i) {
        const DeclaredColumn& part = columns_[i];
        const Value value = keys[start + i];
        if (value.bytes().starts_with(kMistyped)) throw MalformedBytes("it is of another type");
        if (i > 0) condition += " AND ";
        if (value.is_null() || part.type.name == "json" || part.type.is_geometry()) {
          append_exact_match(condition, part, value);
        } else if (rows_.key_size > 1) {
          append_comparand(condition += quote_identifier(part.name) + " = ", part, value);
        } else {
          std::string item;
          append_comparand(item, part, value);
          list += (list.empty() ? "" : ",") + item;
        }
      }
      if (!condition.empty()) alternatives += " OR " + condition;
    } catch (const MalformedBytes&) {
      continue;  // No row has a key that its columns cannot hold.
    }
  return list.empty() ? alternatives
                      : fmt::format("{} OR {} IN ({})", alternatives,
                                    quote_identifier(columns_[0].name), list);
}

std::string Selected::literal(size_t index, Value value) const try {
  const DeclaredColumn& written = columns_[index];
  if (value.bytes().starts_with(kMistyped)) throw MalformedBytes("it is of another type");
  if (value.is_null() && !written.nullable) throw MalformedBytes("it is NULL");
  std::string sql;
  append_literal(sql, written.type, value);
  return sql;
} catch (const MalformedBytes& error) {
  throw Error(fmt::format("column {} of {} cannot hold a value", columns_[index].name,
                          rows_.table.display()),
              error.what(), "change the column's type");
}

std::string Selected::render_insert(Row row) const {
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (row[i].is_absent() || columns_[i].generated) continue;
    names.push_back(columns_[i].name);
    values.push_back(literal(i, row[i]));
  }
  return fmt::format("INSERT INTO {} {} VALUES ({});", quote_table(rows_.table), column_list(names),
                     fmt::join(values, ", "));
}

std::string Selected::assignments(Row row) const {
  std::map<std::string, std::string> values;
  for (const DeclaredColumn& other : declared_) {
    if (other.updates_itself) values[other.name] = quote_identifier(other.name);
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!row[i].is_absent() && !columns_[i].generated)
      values[columns_[i].name] = literal(i, row[i]);
  }
  std::string sql;
  for (const auto& [name, value] : values)
    sql += fmt::format("{}{} = {}", sql.empty() ? "" : ", ", quote_identifier(name), value);
  if (sql.empty()) {
    throw Error("cannot repair a row of " + rows_.table.display(), "only generated columns differ",
                "give them the source's expressions");
  }
  return sql;
}

std::string Selected::render(const RowFix& fix) const {
  if (fix.before.empty()) return render_insert(fix.after);
  const std::string table = quote_table(rows_.table);
  std::string sql = fix.after.empty()
                        ? "DELETE FROM " + table
                        : fmt::format("UPDATE {} SET {}", table, assignments(fix.after));
  const char* joint = " WHERE ";
  for (size_t i = 0; i < columns_.size(); ++i) try {
      if (!fix.before[i].is_absent())
        append_exact_match(sql += std::exchange(joint, " AND "), columns_[i], fix.before[i]);
    } catch (const MalformedBytes& error) {
      throw Error("cannot repair a row of " + rows_.table.display(), error.what(),
                  "mend the row by hand");
    }
  return sql + " LIMIT 1;";
}

}  // namespace strait::mysql
