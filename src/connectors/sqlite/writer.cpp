#include "connectors/sqlite/writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/sqlite/column_codec.h"

namespace strait::sqlite {
namespace {

using Kind = RowSet::Kind;

constexpr size_t kMaxCachedStatements = 32;

/// Joins terms with AND as a balanced tree, since SQLite refuses expressions deeper than 1,000.
std::string all_of(std::span<const std::string> terms) {
  if (terms.empty()) return "1";
  if (terms.size() == 1) return terms.front();
  const size_t half = terms.size() / 2;
  return fmt::format("({} AND {})", all_of(terms.first(half)), all_of(terms.subspan(half)));
}

}  // namespace

Writer::Writer(Database& database, TableBinding binding)
    : database_(database), binding_(std::move(binding)) {
  StoredTable table = require_table(database_, binding_.target.name);
  const std::vector<TargetColumn>& stored = table.description.columns;
  for (size_t i = 0; i < binding_.source->columns.size(); ++i) {
    const std::string& name = binding_.target_column(i).name;
    const auto place =
        static_cast<size_t>(std::ranges::find(stored, name, &TargetColumn::name) - stored.begin());
    if (place == stored.size()) {
      throw Error(fmt::format("cannot write to table {} on the target", binding_.target.name.name),
                  fmt::format("its column {} is gone", name),
                  "restore the column, then run the same command again");
    }
    routes_.push_back({binding_.source->columns[i].type.logical, table.affinities[place],
                       table.rowid_alias == place});
    all_columns_.push_back(static_cast<ColumnIndex>(i));
  }
  row_identity_ = std::move(table.row_identity);
}

void Writer::write(const RowSet& set) {
  database_.require_transaction();
  const bool writes_columns = set.kind == Kind::insert || set.kind == Kind::update;
  const auto columns = writes_columns ? set.columns : std::span<const ColumnIndex>();
  // An update that writes nothing must still find its row.
  const bool only_looks =
      set.kind == Kind::expect_absent || (set.kind == Kind::update && columns.empty());
  const size_t expected = set.kind == Kind::expect_absent ? 0 : 1;

  Statement& statement = statement_for(only_looks ? Kind::expect_absent : set.kind, columns);
  for (const RowChange& row : set.rows) {
    bind_written(statement, columns, row.after);
    if (set.kind != Kind::insert) bind_match(statement, columns.size(), row.before);
    const size_t returned = statement.run();
    const size_t found = only_looks ? returned : database_.changes();
    if (found != expected) throw target_drifted(binding_, expected, found);
  }
}

void Writer::find(const RowSearch& search, const std::function<void(Row)>& sink) {
  const auto names = [&](std::span<const ColumnIndex> columns) {
    std::vector<std::string> quoted;
    for (const ColumnIndex i : columns) quoted.push_back(quote(binding_.target_column(i).name));
    return fmt::format("{}", fmt::join(quoted, ", "));
  };
  const size_t width = search.by.size();
  const std::vector<std::string> lists(
      search.values.size() / width, fmt::format("({})", fmt::join(std::vector(width, '?'), ", ")));
  // Without the inner SELECT, SQLite uses no index for a list of several columns.
  Statement select(
      database_,
      fmt::format("SELECT {} FROM {} WHERE ({}) IN (SELECT * FROM (VALUES {})) LIMIT {}",
                  names(search.wanted), quote(binding_.target.name.name), names(search.by),
                  fmt::join(lists, ", "), search.limit),
      "read table " + binding_.target.name.name);
  for (size_t i = 0; i < search.values.size(); ++i) {
    bind(select, static_cast<int>(i + 1), search.by[i % width], search.values[i]);
  }
  std::vector<Value> row(search.wanted.size());
  std::vector<std::string> scratch(row.size());
  while (select.next()) {
    for (size_t i = 0; i < row.size(); ++i) {
      const Route& route = routes_[search.wanted[i]];
      row[i] = ColumnCodec{route.type, route.affinity}.read(
          column_value(select, static_cast<int>(i)), scratch[i]);
    }
    sink(row);
  }
}

/// The transaction has the whole database to itself.
void Writer::lock(std::span<const RowChange> rows, std::span<const ColumnIndex> wanted,
                  const std::function<void(Row)>& sink) {
  std::vector<Value> key;
  for (const RowChange& row : rows) {
    key.clear();
    for (const ColumnIndex i : binding_.match) key.push_back(row.before[i]);
    find({binding_.match, key, wanted, 1}, sink);
  }
}

void Writer::insert_rows(std::span<const Value> values) {
  database_.require_transaction();
  const size_t width = all_columns_.size();
  ensure(width > 0 && values.size() % width == 0, "a load writes whole rows");
  Statement& statement = statement_for(Kind::insert, all_columns_);
  for (size_t start = 0; start < values.size(); start += width) {
    bind_written(statement, all_columns_, &values[start]);
    statement.run();
  }
}

Statement& Writer::statement_for(Kind kind, std::span<const ColumnIndex> columns) {
  auto found = std::ranges::find_if(cache_, [&](const Prepared& prepared) {
    return prepared.kind == kind && std::ranges::equal(prepared.columns, columns);
  });
  if (found == cache_.end()) {
    if (cache_.size() == kMaxCachedStatements) cache_.pop_back();
    cache_.push_back({kind,
                      {columns.begin(), columns.end()},
                      Statement(database_, sql_for(kind, columns),
                                "write to table " + binding_.target.name.name)});
    found = cache_.end() - 1;
  }
  std::rotate(cache_.begin(), found, found + 1);
  return cache_.front().statement;
}

// OR ABORT overrides a table's own ON CONFLICT clauses, which would drop rows without a word.
std::string Writer::sql_for(Kind kind, std::span<const ColumnIndex> columns) const {
  const std::string table = quote(binding_.target.name.name);
  std::vector<std::string> names;
  for (const ColumnIndex column : columns) {
    names.push_back(quote(binding_.target_column(column).name));
  }
  switch (kind) {
    case Kind::insert:
      if (names.empty()) return fmt::format("INSERT OR ABORT INTO {} DEFAULT VALUES", table);
      return fmt::format("INSERT OR ABORT INTO {} ({}) VALUES ({})", table, fmt::join(names, ", "),
                         fmt::join(std::vector<char>(names.size(), '?'), ", "));
    case Kind::update:
      return fmt::format("UPDATE OR ABORT {} SET {} = ? WHERE {}", table,
                         fmt::join(names, " = ?, "), single_row_condition(names.size() + 1));
    case Kind::remove:
      return fmt::format("DELETE FROM {} WHERE {}", table, single_row_condition(1));
    case Kind::expect_absent: break;
  }
  return fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", table, match_condition(1));
}

std::string Writer::match_condition(size_t first_parameter) const {
  std::vector<std::string> terms;
  size_t parameter = first_parameter;
  for (const ColumnIndex column : binding_.match) {
    const TargetColumn& target = binding_.target_column(column);
    const std::string name = quote(target.name);
    // In the column's own collation, so that its indexes can serve.
    terms.push_back(fmt::format("{} IS ?{}", name, parameter));
    if (!binding_.match_is_unique && !target.exact_equality) {
      terms.push_back(fmt::format("{} IS ?{} COLLATE BINARY", name, parameter));
      if (routes_[column].affinity == Affinity::untyped) {
        terms.push_back(fmt::format("{0}({1}) = {0}(?{2})", kIsNegativeZero, name, parameter));
      }
    }
    ++parameter;
  }
  return all_of(terms);
}

std::string Writer::single_row_condition(size_t first_parameter) const {
  if (binding_.match_is_unique) return match_condition(first_parameter);
  const std::string& table = binding_.target.name.name;
  if (row_identity_.empty()) {
    throw Error(fmt::format("cannot change one row of table {} on the target", table),
                "it has no key, and its columns rowid, _rowid_ and oid hide SQLite's row numbers",
                "add a unique index on the source's key, or leave the table out with --exclude");
  }
  return fmt::format("({0}) = (SELECT {0} FROM {1} WHERE {2} LIMIT 1)",
                     fmt::to_string(fmt::join(row_identity_, ", ")), quote(table),
                     match_condition(first_parameter));
}

void Writer::bind(Statement& statement, int parameter, ColumnIndex column,
                  const Value& value) const {
  if (!value.has_bytes()) {
    ensure(value.is_null(), "no absent value is written or matched");
    statement.bind_null(parameter);
    return;
  }
  const Route& route = routes_[column];
  const char* why = bind_value(statement, parameter, value.bytes(), route.type, route.affinity);
  if (why != nullptr) throw value_does_not_fit(binding_, column, why);
}

void Writer::bind_written(Statement& statement, std::span<const ColumnIndex> columns,
                          const Value* row) const {
  int parameter = 0;
  for (const ColumnIndex column : columns) {
    if (row[column].is_null() && routes_[column].is_rowid) {
      throw value_does_not_fit(binding_, column,
                               "the value is NULL, which a primary key turns into a new number",
                               sqlstate::kNotNull);
    }
    bind(statement, ++parameter, column, row[column]);
  }
}

void Writer::bind_match(Statement& statement, size_t written_count, const Value* row) const {
  auto parameter = static_cast<int>(written_count);
  for (const ColumnIndex column : binding_.match) bind(statement, ++parameter, column, row[column]);
}

}  // namespace strait::sqlite
