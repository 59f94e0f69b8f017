#include "connectors/sqlite/selected_rows.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <set>

namespace strait::sqlite {
namespace {

using Type = StoredValue::Type;

/// The type of the values that ranges are cut at. Nullopt when the column has no one order.
std::optional<Type> bound_type(const ColumnCodec& codec) {
  switch (codec.affinity) {
    case Affinity::integer: return Type::integer;
    case Affinity::text: return Type::text;
    case Affinity::blob:
      return codec.as.value_or(LogicalType::binary) == LogicalType::binary ? Type::blob
                                                                           : Type::text;
    default: return std::nullopt;
  }
}

}  // namespace

SelectedRows::SelectedRows(Database& database, const Relation& relation, const Selection& selection)
    : database_(database),
      relation_(relation),
      selection_(selection),
      table_(quote(selection.table.name)),
      values_(selection.columns.size()),
      scratch_(selection.columns.size()) {
  for (const Selection::Column& wanted : selection.columns) {
    const size_t index = relation.column_index(wanted.name);
    const std::string& collation = relation.stored.collations[index];
    const bool is_built_in = collation == "binary" || collation == "nocase" || collation == "rtrim";
    columns_.push_back({.index = index,
                        .name = relation.stored.description.columns[index].name,
                        .quoted = quote(wanted.name),
                        .comparable = quote(wanted.name) + (is_built_in ? "" : " COLLATE BINARY"),
                        .codec = {wanted.as, relation.stored.affinities[index]}});
  }
  if (!selection.predicate.empty()) check_predicate();
}

// Text that parses both bare and in parentheses cannot close them, or start another statement.
void SelectedRows::check_predicate() const {
  const std::string action = "use the condition on " + selection_.table.name;
  const std::string remedy = "give one SQL condition on the table's columns, in SQLite's dialect";
  const std::string query = "SELECT 1 FROM " + table_;
  int parameters = 0;
  try {
    const Statement bare(database_, query + " WHERE " + selection_.predicate, action);
    parameters =
        sqlite3_bind_parameter_count(Statement(database_, query + where({}), action).handle());
  } catch (const Error& error) {
    if (error.is_transient()) throw;
    throw Error(error.failure(), error.cause(), remedy);
  }
  if (parameters > 0) throw Error("cannot " + action, "it has a parameter", remedy);
}

std::string SelectedRows::where(Conditions conditions) const {
  const std::string& predicate = selection_.predicate;
  if (!predicate.empty()) {
    conditions.push_back('(' + predicate + (predicate.find("--") == predicate.npos ? ")" : "\n)"));
  }
  if (conditions.empty()) return {};
  // Pairing them up keeps a wide table's conditions within SQLite's limit on depth.
  constexpr size_t kLongestChain = 100;
  while (conditions.size() > kLongestChain) {
    const size_t half = (conditions.size() + 1) / 2;
    for (size_t i = half; i < conditions.size(); ++i) {
      conditions[i - half] = fmt::format("({} AND {})", conditions[i - half], conditions[i]);
    }
    conditions.resize(half);
  }
  return " WHERE " + absl::StrJoin(conditions, " AND ");
}

Statement SelectedRows::select(const std::string& results, Conditions conditions,
                               std::string_view ending) const {
  return {
      database_,
      fmt::format("SELECT {} FROM {}{}{}", results, table_, where(std::move(conditions)), ending),
      "read table " + selection_.table.name};
}

std::string SelectedRows::column_list() const {
  if (columns_.empty()) return "NULL";
  return absl::StrJoin(columns_, ", ",
                       [](std::string* out, const Column& column) { *out += column.quoted; });
}

void SelectedRows::pass_row(const Statement& row, const Inspector::RowSink& sink) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    values_[i] = columns_[i].codec.read(column_value(row, static_cast<int>(i)), scratch_[i]);
  }
  sink(values_, {});
}

std::vector<std::string> SelectedRows::split(size_t ranges) const {
  std::vector<std::string> bounds;
  if (selection_.key_size == 0 || ranges < 2) return bounds;
  const Column& first = columns_[0];
  Statement count = select("count(*)", {});
  const auto rows = count.next() ? static_cast<size_t>(count.integer(0)) : 0;
  const size_t step = (rows + ranges - 1) / ranges;

  Statement row = select(first.quoted, {}, " ORDER BY 1 COLLATE BINARY");
  std::string scratch;
  for (size_t since_bound = 0; row.next(); ++since_bound) {
    if (since_bound < step) continue;
    // The other side must be able to take the bound too.
    const StoredValue value = column_value(row, 0);
    if (value.type != bound_type(first.codec)) continue;
    if (value.type == Type::text && !is_printable_utf8(value.bytes)) continue;
    const std::string_view bound = first.codec.read(value, scratch).bytes();
    if (bound.starts_with(kMistyped) || (!bounds.empty() && bounds.back() == bound)) continue;
    bounds.emplace_back(bound);
    since_bound = 0;
  }
  return bounds;
}

std::string SelectedRows::bound_sql(const std::string& bound) const {
  const Column& first = columns_.at(0);
  std::string storage;
  const std::vector<StoredValue> origins = first.codec.origins(bound, storage);
  if (origins.empty()) {
    throw Error(fmt::format("cannot read a range of {}", selection_.table.name),
                fmt::format("column {} cannot hold its bound", first.name),
                "compare the table afresh");
  }
  const auto own = std::ranges::find(origins, bound_type(first.codec), &StoredValue::type);
  return to_sql(database_, own == origins.end() ? origins[0] : *own);
}

void SelectedRows::scan(const KeyRange& range, const Inspector::RowSink& sink) const {
  ensure(range.buckets.empty(), "buckets are asked only of an engine with digests");
  const auto read = [&](Conditions conditions) {
    for (Statement row = select(column_list(), std::move(conditions)); row.next();) {
      pass_row(row, sink);
    }
  };
  const auto compared = [this](std::string_view comparison, const std::string& bound) {
    return fmt::format("{1} COLLATE BINARY {2} {0}", bound_sql(bound), columns_.at(0).quoted,
                       comparison);
  };
  Conditions conditions;
  if (range.from) conditions.push_back(compared(">=", *range.from));
  if (range.below) conditions.push_back(compared("<", *range.below));
  if (range.from || !range.below) return read(conditions);

  // With OR, SQLite may scan the whole table. While `snapshot` has a row, both see one moment.
  Statement snapshot(database_, "SELECT 1 FROM sqlite_schema");
  static_cast<void>(snapshot.next());
  read(conditions);
  if (relation_.stored.description.columns[columns_[0].index].nullable) {
    read({columns_[0].quoted + " IS NULL"});
  }
}

SelectedRows::Conditions SelectedRows::key_conditions(std::span<const Value> keys) const {
  Conditions conditions;
  std::string storage;
  for (size_t part = 0; part < selection_.key_size; ++part) {
    const Column& column = columns_[part];
    std::set<std::string> literals;
    bool has_null = false;
    for (size_t i = part; i < keys.size(); i += selection_.key_size) {
      has_null |= keys[i].is_null();
      if (!keys[i].has_bytes()) continue;
      for (const StoredValue& origin : column.codec.origins(keys[i].bytes(), storage)) {
        literals.insert(to_sql(database_, origin));
      }
      // Apply stores the key 1.50 as a real, which reads as 1.5.
      if (StoredValue stored;
          column.codec.write(database_, keys[i].bytes(), stored, storage) == nullptr) {
        literals.insert(to_sql(database_, stored));
      }
    }
    const std::string listed =
        fmt::format("{} IN ({})", column.comparable, absl::StrJoin(literals, ", "));
    const std::string is_null = column.quoted + " IS NULL";
    conditions.push_back(!has_null          ? listed
                         : literals.empty() ? is_null
                                            : fmt::format("({} OR {})", listed, is_null));
  }
  return conditions;
}

bool SelectedRows::index_finds_key() const {
  const std::span key = std::span(columns_).first(selection_.key_size);
  return std::ranges::any_of(relation_.stored.indexes, [&](const StoredIndex& index) {
    size_t usable = 0;
    for (; index.covers_plain_columns && usable < index.columns.size(); ++usable) {
      const auto column = std::ranges::find(key, index.columns[usable], &Column::name);
      if (column == key.end() || column->comparable != column->quoted ||
          relation_.stored.collations[column->index] != index.collations[usable]) {
        break;
      }
    }
    return usable == key.size() || (index.unique && usable == index.columns.size());
  });
}

void SelectedRows::look_up(std::span<const Value> keys, const Inspector::RowSink& sink) const {
  if (keys.empty()) return;
  const size_t key_size = selection_.key_size;
  ensure(key_size > 0 && keys.size() % key_size == 0, "rows are looked up by whole keys");
  const std::vector<std::string>& identity = relation_.stored.row_identity;
  if (key_size == 1 || identity.empty() || !index_finds_key()) {
    for (Statement row = select(column_list(), key_conditions(keys)); row.next();) {
      pass_row(row, sink);
    }
    return;
  }

  // Given a list for each column, SQLite would try the index with every combination.
  Statement snapshot(database_, "SELECT 1 FROM sqlite_schema");
  static_cast<void>(snapshot.next());
  const std::string results = column_list() + ", " + absl::StrJoin(identity, ", ");
  std::set<std::string> passed;
  for (; !keys.empty(); keys = keys.subspan(key_size)) {
    for (Statement row = select(results, key_conditions(keys.first(key_size))); row.next();) {
      std::string name;
      for (size_t part = 0; part < identity.size(); ++part) {
        append_literal(column_value(row, static_cast<int>(columns_.size() + part)), name);
        name += ',';
      }
      if (passed.insert(std::move(name)).second) pass_row(row, sink);
    }
  }
}

std::optional<std::string> SelectedRows::maximum(const std::string& column) const {
  static_cast<void>(relation_.column_index(column));
  Statement row = select("max(" + quote(column) + ')', {});
  if (!row.next() || column_value(row, 0).type == Type::null) return std::nullopt;
  std::string mark;
  append_literal(column_value(row, 0), mark);
  return mark;
}

void SelectedRows::scan_since(const std::string& column, const std::string& mark,
                              const Inspector::RowSink& sink) const {
  std::string storage;
  const std::optional<StoredValue> least = parse_literal(mark, storage);
  if (!least) {
    throw Error(fmt::format("cannot find the changed rows of {}", selection_.table.name),
                "the base run's mark is not one of this database", "run a full compare first");
  }
  const bool is_nullable =
      relation_.stored.description.columns[relation_.column_index(column)].nullable;
  std::string condition = fmt::format("{} >= {}", quote(column), to_sql(database_, *least));
  if (is_nullable) condition = fmt::format("({} OR {} IS NULL)", condition, quote(column));
  for (Statement row = select(column_list(), {condition}); row.next();) pass_row(row, sink);
}

}  // namespace strait::sqlite
