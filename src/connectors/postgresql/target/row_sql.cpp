#include "connectors/postgresql/target/row_sql.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/postgresql/sql.h"

namespace strait::postgresql {
namespace {

using Kind = RowSet::Kind;
using Terms = std::vector<std::string>;

std::string join(const Terms& terms, std::string_view separator) {
  return fmt::format("{}", fmt::join(terms, separator));
}

/// The table is `t` in every statement, and the rows of a set are `u`.
class Builder {
 public:
  Builder(const BoundTable& table, const RowShape& shape)
      : table_(table),
        shape_(shape),
        match_(table.binding.match),
        target_(table.relation.own_rows() + " t") {}

  [[nodiscard]] std::string build() const {
    if (shape_.kind == Kind::insert) return insert();
    if (shape_.kind == Kind::remove) return remove(where());
    if (shape_.kind == Kind::expect_absent) return look();
    const bool sets_identity = std::ranges::any_of(
        shape_.written, [&](ColumnIndex i) { return table_.columns[i].attribute.always_identity; });
    return sets_identity ? update_identity() : update(where());
  }

  /// Unlike FOR UPDATE, this lock lets others add rows that refer to the locked one.
  [[nodiscard]] std::string lock(std::span<const ColumnIndex> wanted) const {
    return fmt::format(
        "SELECT found.*{}, LATERAL (SELECT {} FROM {} WHERE {} FOR NO KEY UPDATE) found",
        with_set("FROM"), table_.names(wanted), target_, matches());
  }

 private:
  /// ` FROM (the rows of the set) u`, or nothing for a single row.
  [[nodiscard]] std::string with_set(std::string_view keyword) const {
    if (!shape_.many_rows) return {};
    Terms arrays(shape_.written.size() + (shape_.kind == Kind::insert ? 0 : match_.size()));
    for (size_t i = 0; i < arrays.size(); ++i) {
      arrays[i] = fmt::format("pg_catalog.unnest(${0}) p{0}", i + 1);
    }
    return fmt::format(" {} (SELECT {}) u", keyword, join(arrays, ", "));
  }

  /// The cast has no length or scale. Assignment applies those, and refuses what is too long.
  [[nodiscard]] std::string parameter(size_t place, const BoundColumn& column) const {
    const std::string value = fmt::format("{}{}", shape_.many_rows ? "u.p" : "$", place + 1);
    const DeclaredType& type = column.attribute.type;
    const bool needs_cast = column.wire == kText && type.described.logical != LogicalType::text;
    // The cast from text to regclass refuses `-`, which the type's input function takes.
    if (type.base_name == "regclass") return value + "::bpchar::regclass";
    return needs_cast ? fmt::format("{}::{}", value, type.base_name) : value;
  }

  [[nodiscard]] const BoundColumn& written(size_t place) const {
    return table_.columns[shape_.written[place]];
  }

  [[nodiscard]] std::string new_value(size_t place) const {
    return parameter(place, written(place));
  }

  /// A domain over an enum has no operators of its own.
  static std::string stored_value(const BoundColumn& column) {
    const DeclaredType& type = column.attribute.type;
    return fmt::format("t.{}{}", column.quoted_name,
                       type.is_enum && type.oid != type.base_oid ? "::" + type.base_name : "");
  }

  static std::string equals(const BoundColumn& column, const std::string& value) {
    return fmt::format("{}{} {} {}", stored_value(column), column.collate, column.equals, value);
  }

  /// With a plain `=`, a planner that takes the table for empty may walk its whole index for each
  /// set. It considers such a walk only for a condition that could drive a merge join.
  [[nodiscard]] std::string finds_by_key(const BoundColumn& column, const std::string& key) const {
    const bool probe = shape_.many_rows && match_.size() == 1 && column.exact_equality;
    return equals(column, probe ? fmt::format("ANY (ARRAY[{}])", key) : key);
  }

  /// The subqueries convert a parameter once, not for each row of a scan.
  [[nodiscard]] std::string finds_exactly(ColumnIndex index, const std::string& value) const {
    const BoundColumn& column = table_.columns[index];
    const std::string stored = stored_value(column);
    const std::string once = fmt::format("(SELECT {})", value);
    // IS NULL also holds for a composite value whose fields are all NULL.
    const std::string nulls = fmt::format("pg_catalog.num_nulls({})", stored);
    if (std::ranges::count(shape_.null_matches, index) > 0) {
      return fmt::format("{} IS NULL AND {} = 1", stored, nulls);
    }
    const bool can_use_index = column.indexed && !column.equals.empty();
    if (column.exact_equality) {
      return can_use_index ? equals(column, once)
                           : fmt::format("{} IS NOT DISTINCT FROM {}", stored, once);
    }
    // concat() calls the type's output function, so it tells -0 from 0 and 1.0 from 1.00.
    const bool padded = column.attribute.type.described.logical == LogicalType::padded_text;
    return fmt::format(
        R"({0}pg_catalog.concat({1}{4}) COLLATE pg_catalog."C" = (SELECT pg_catalog.concat({2})))"
        " AND {3} = pg_catalog.num_nulls({5})",
        can_use_index ? equals(column, once) + " AND " : "", stored, value, nulls,
        padded ? "::pg_catalog.text" : "", once);
  }

  [[nodiscard]] std::string matches() const {
    Terms terms;
    for (const ColumnIndex index : match_) {
      const BoundColumn& column = table_.columns[index];
      const std::string value = parameter(shape_.written.size() + terms.size(), column);
      if (!table_.binding.match_is_unique) {
        terms.push_back(finds_exactly(index, value));
      } else if (column.equals.empty()) {
        terms.push_back(
            fmt::format(R"(pg_catalog.concat({}) COLLATE pg_catalog."C" = pg_catalog.concat({}))",
                        stored_value(column), value));
      } else {
        terms.push_back(finds_by_key(column, value));
      }
    }
    return terms.empty() ? "true" : join(terms, " AND ");
  }

  [[nodiscard]] std::string where() const {
    if (table_.binding.match_is_unique) {
      // For a join, stale statistics can make an index on part of the key look the best. A lookup
      // that is planned by itself prefers the unique one.
      if (!shape_.many_rows || match_.size() == 1 || table_.relation.kind == 'p') return matches();
      return fmt::format("t.ctid = (SELECT t.ctid FROM {} WHERE {})", target_, matches());
    }
    return fmt::format(
        "(t.tableoid, t.ctid) = (SELECT t.tableoid, t.ctid FROM {} WHERE {} LIMIT 1)", target_,
        matches());
  }

  [[nodiscard]] std::string insert() const {
    const std::string table = quote(table_.relation.name);
    if (shape_.written.empty()) return fmt::format("INSERT INTO {} DEFAULT VALUES", table);
    Terms values;
    for (size_t i = 0; i < shape_.written.size(); ++i) values.push_back(new_value(i));
    return fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT {}{}", table,
                       table_.names(shape_.written), join(values, ", "), with_set("FROM"));
  }

  [[nodiscard]] std::string remove(const std::string& condition) const {
    return fmt::format("DELETE FROM {}{} WHERE {}", target_, with_set("USING"), condition);
  }

  [[nodiscard]] std::string look(const std::string& also = "true") const {
    // OFFSET keeps the subquery from becoming a join, so each row is one lookup.
    return fmt::format("SELECT{} WHERE EXISTS (SELECT FROM {} WHERE {} AND {} OFFSET 0)",
                       with_set("FROM"), target_, matches(), also);
  }

  [[nodiscard]] Terms assignments() const {
    Terms terms;
    for (size_t i = 0; i < shape_.written.size(); ++i) {
      if (written(i).attribute.always_identity) continue;
      terms.push_back(fmt::format("{} = {}", written(i).quoted_name, new_value(i)));
    }
    return terms;
  }

  [[nodiscard]] std::string update(const std::string& condition) const {
    // An update that writes nothing must still find its row.
    if (shape_.written.empty()) return look();
    return fmt::format("UPDATE {} SET {}{} WHERE {}", target_, join(assignments(), ", "),
                       with_set("FROM"), condition);
  }

  /// No UPDATE can set a column that is GENERATED ALWAYS AS IDENTITY. The rows in which one changes
  /// are deleted and inserted again, with the columns that the change does not carry.
  [[nodiscard]] std::string update_identity() const {
    Terms unchanged;
    Terms names;
    Terms values;
    for (size_t i = 0; i < shape_.written.size(); ++i) {
      names.push_back(written(i).quoted_name);
      values.push_back(new_value(i));
      if (written(i).attribute.always_identity)
        unchanged.push_back(equals(written(i), new_value(i)));
    }
    for (const TargetColumn& column : table_.binding.target.columns) {
      const std::string name = quote(column.name);
      if (column.generated || std::ranges::count(names, name) > 0) continue;
      names.push_back(name);
      values.push_back("t." + name);
    }
    const std::string stays = fmt::format("({})", join(unchanged, " AND "));
    return fmt::format(
        "WITH removed AS ({} RETURNING {}), "
        "moved AS (INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT * FROM removed RETURNING 1), "
        "kept AS ({}) SELECT FROM moved UNION ALL SELECT FROM kept",
        remove(fmt::format("{} AND {} IS NOT TRUE", where(), stays)), join(values, ", "),
        quote(table_.relation.name), join(names, ", "),
        assignments().empty() ? look(stays) : update(where() + " AND " + stays) + " RETURNING 1");
  }

  const BoundTable& table_;
  const RowShape& shape_;
  const std::vector<ColumnIndex>& match_;
  std::string target_;
};

}  // namespace

std::string row_sql(const BoundTable& table, const RowShape& shape) {
  return Builder(table, shape).build();
}

std::string locking_sql(const BoundTable& table, std::span<const ColumnIndex> wanted) {
  const RowShape shape{Kind::expect_absent, true};
  return Builder(table, shape).lock(wanted);
}

}  // namespace strait::postgresql
