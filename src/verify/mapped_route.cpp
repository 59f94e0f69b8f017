#include "verify/mapped_route.h"

#include <fmt/core.h>

#include <algorithm>

#include "mapping/chunk_mapper.h"
#include "mapping/expression/getenv.h"
#include "verify/format.h"

namespace strait {
namespace {

using Origin = MappedRoute::Origin;

constexpr size_t kArenaBytes = 64 << 10;

/// The table as a log would show it.
SchemaRef schema_of(const TableRoute& route, const InspectedTable& table) {
  // A row that is read from its table is whole, so any unique key of the target can be had.
  TableSchema schema{.id = route.source.id, .name = table.name, .whole_old_rows = true};
  for (const InspectedColumn& column : table.columns) {
    if (!column.generated) schema.columns.push_back({0, column.name, column.type, column.nullable});
  }
  std::vector<std::string> key = table.keys.empty() ? std::vector<std::string>() : table.keys[0];
  if (route.state != nullptr) {
    const TableSchema& logged = *route.state->schema;
    key.clear();
    for (const ColumnIndex i : logged.key) key.push_back(logged.columns[i].name);
  }
  for (const std::string& name : key) {
    if (const Column* column = schema.find_column(name))
      schema.key.push_back(static_cast<ColumnIndex>(column - schema.columns.data()));
  }
  if (schema.key.size() < key.size()) schema.key.clear();
  return std::make_shared<TableSchema>(std::move(schema));
}

/// For an expression of the Extract's.
Origin origin_of(const Dependencies& reads) {
  return {.source_columns = reads.columns, .unreproducible = reads.unreproducible};
}

Dependencies dependencies_of(const Expr& expr, const RowMapper& mapper) {
  const std::vector<std::string> lookups = lookup_names(mapper.rule());
  Compiler compiler(mapper.input().get(), lookups);
  compiler.whole = &expr;
  compiler.range_key = mapper.identifying_columns();
  std::ignore = compiler.compile(expr);
  return compiler.dependencies;
}

/// A filter may take @RANGE as true, but a value would be wrong.
Origin as_value(Origin origin, const Dependencies& reads) {
  if (reads.range) origin.add({.unreproducible = "@RANGE"});
  return origin;
}

/// Puts a constant in the place of each @TOKEN.
void take_tokens(Expr& expr, std::vector<std::string>& names) {
  if (expr.kind == Expr::Kind::call && expr.text == "@TOKEN") {
    names.push_back(expr.arguments[0].text);
    expr = {Expr::Kind::text, "1", {}, expr.place};
  }
  for (Expr& argument : expr.arguments) take_tokens(argument, names);
}

/// A computed float is not spelled as the target will spell it.
ColumnType with_any_spelling(ColumnType type) {
  if (type.logical == LogicalType::float32 || type.logical == LogicalType::float64)
    type.native = "computed " + type.native;
  return type;
}

}  // namespace

void MappedRoute::Origin::add(const Origin& other) {
  source_columns.insert(other.source_columns.begin(), other.source_columns.end());
  captured_columns.insert(other.captured_columns.begin(), other.captured_columns.end());
  reads_tokens |= other.reads_tokens;
  if (unreproducible.empty()) unreproducible = other.unreproducible;
}

MappedRoute::MappedRoute(const TableRoute& route, const InspectedTable& source,
                         const TargetTable& target) try
    : table_(source.name),
      capture_(schema_of(route, source), *route.capture.rule, nullptr, *route.capture.file),
      apply_(captured_schema(capture_, route.captured_as), *route.apply.rule, &target,
             *route.apply.file) {
  trace_filters();
  add_outputs(source, target);
} catch (const BadExpression& problem) {
  throw unusable(problem);
}

Origin MappedRoute::trace_token(const std::string& name) const {
  for (const Assignment& token : capture_.rule().tokens) {
    if (user_token_name(token.name.text) != user_token_name(name)) continue;
    const Dependencies reads = dependencies_of(token.value, capture_);
    Origin origin = as_value(origin_of(reads), reads);
    origin.reads_tokens = true;
    return origin;
  }
  return {.unreproducible = "a token that no given Extract's file sets"};
}

Origin MappedRoute::trace(const Dependencies& reads) const {
  Origin origin{.captured_columns = reads.columns, .unreproducible = reads.unreproducible};
  for (const ColumnIndex column : reads.columns) {
    const Dependencies& earlier = capture_.columns().outputs()[column].dependencies;
    origin.add(as_value(origin_of(earlier), earlier));
  }
  return origin;
}

/// The Replicat alone cannot work a token out again, but with the Extract's statement we may.
Origin MappedRoute::trace(Expr expr) const {
  std::vector<std::string> tokens;
  take_tokens(expr, tokens);
  Origin origin = trace(dependencies_of(expr, apply_));
  for (const std::string& name : tokens) origin.add(trace_token(name));
  return origin;
}

void MappedRoute::trace_filters() {
  const auto add = [&](const RowFilter& filter, Origin origin) {
    if (filter.operations.size() < RowFilter().operations.size())
      origin.add({.unreproducible = "the kind of change"});
    if (filter.raises) origin.add({.unreproducible = "the answer to its RAISEERROR"});
    if (!origin.unreproducible.empty()) {
      throw Error(
          fmt::format("cannot tell which rows of {} belong on the target", table_.display()),
          fmt::format("the filter at {} depends on {}", filter.test.place.text,
                      origin.unreproducible),
          "leave the table out with --exclude");
    }
    filtered_by_.add(origin);
  };
  for (const RowFilter& filter : capture_.rule().filters)
    add(filter, origin_of(dependencies_of(filter.test, capture_)));
  for (const RowFilter& filter : apply_.rule().filters) add(filter, trace(filter.test));
}

void MappedRoute::add_outputs(const InspectedTable& source, const TargetTable& target) {
  const std::vector<Column>& columns = apply_.columns().schema()->columns;
  std::vector<const Expr*> assigned(columns.size());
  for (const Assignment& entry : apply_.rule().column_map)
    assigned[find_name(names_of(columns), entry.name.text, entry.name.quoted).value()] =
        &entry.value;
  const std::vector<std::string_view> target_names = names_of(target.columns);
  for (size_t i = 0; i < columns.size(); ++i) {
    const ColumnMap::Output& mapped = apply_.columns().outputs()[i];
    Output& output = outputs_.emplace_back();
    output.origin = as_value(assigned[i] ? trace(*assigned[i]) : trace(mapped.dependencies),
                             mapped.dependencies);
    if (mapped.copy_of) output.copy_of = capture_.columns().outputs()[*mapped.copy_of].copy_of;
    if (output.copy_of) {
      output.column = *std::ranges::find(source.columns, input()->columns[*output.copy_of].name,
                                         &InspectedColumn::name);
    } else {
      output.column.type = with_any_spelling(columns[i].type);
    }
    const auto on_target = find_name(target_names, columns[i].name, !target.case_blind_names);
    output.column.name = on_target ? target_names[*on_target] : columns[i].name;
  }
}

std::vector<std::string> MappedRoute::key() const {
  std::vector<std::string> names;
  for (const ColumnIndex i : apply_.columns().schema()->key)
    names.push_back(outputs_[i].column.name);
  return names;
}

const MappedRoute::Output* MappedRoute::find(const std::string& name) const {
  const auto found = std::ranges::find_if(outputs_, [&](const Output& output) {
    return output.column.name == name && output.origin.unreproducible.empty();
  });
  return found == outputs_.end() ? nullptr : &*found;
}

bool MappedRoute::changes_nothing() const {
  const auto passes_all = [](const RowMapper& mapper) {
    return mapper.columns().is_identity() && mapper.rule().filters.empty() &&
           mapper.rule().key_columns.empty();
  };
  return passes_all(capture_) && passes_all(apply_) &&
         std::ranges::equal(outputs_, input()->columns, [](const Output& to, const Column& from) {
           return to.column.name == from.name;
         });
}

/// Works out one selection of outputs, from only the source's columns that it needs.
class MappedRoute::Reader {
 public:
  Reader(const MappedRoute& route, const Selection& wanted)
      : route_(route),
        key_size_(wanted.key_size),
        selection_{.table = route.table_, .predicate = wanted.predicate},
        needed_(route.filtered_by_),
        source_row_(route.input()->columns.size()),
        captured_row_(route.capture_.columns().outputs().size()),
        row_(wanted.columns.size()) {
    for (size_t place = 0; place < wanted.columns.size(); ++place) {
      const Output* output = route.find(wanted.columns[place].name);
      if (output == nullptr) continue;
      given_.emplace_back(place, output - route.outputs_.data());
      needed_.add(output->origin);
      if (place < key_size_ && output->copy_of && read(*output->copy_of))
        copied_key_.push_back(place);
    }
    selection_.key_size = copied_key_.size();
    for (const ColumnIndex column : needed_.source_columns) read(column);
    if (read_.empty()) read(0);
  }

  /// Its key is the copies among the wanted key.
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] const std::vector<size_t>& copied_key() const { return copied_key_; }

  /// Takes a row of selection(). Nullopt when a filter drops it; the row lasts until the next call.
  std::optional<Row> map(Row read) {
    if (arena_.used() > kArenaBytes) arena_.clear();
    failure_.reset();
    for (size_t i = 0; i < read.size(); ++i) source_row_[read_[i]] = read[i];
    record_.tokens = {};
    Frame frame{record_, context_, environment_, arena_};
    if (!passes(route_.capture_, source_row_, frame)) return std::nullopt;
    for (const ColumnIndex i : needed_.captured_columns)
      captured_row_[i] = value_of(route_.capture_, i, frame);
    if (needed_.reads_tokens) record_.tokens = arena_.copy(route_.capture_.tokens(frame));
    if (!passes(route_.apply_, captured_row_, frame)) return std::nullopt;
    for (const auto& [place, output] : given_) row_[place] = value_of(route_.apply_, output, frame);
    if (failure_) mark_unmappable(*failure_);
    return row_;
  }

  /// Takes the Extract's output instead, in which columns may be absent.
  Image map_logged(Row logged, bool is_old, std::vector<Value>& out) try {
    if (arena_.used() > kArenaBytes) arena_.clear();
    const auto count_absent = [&](const Origin& origin) {
      return static_cast<size_t>(std::ranges::count_if(
          origin.captured_columns, [&](ColumnIndex i) { return logged[i].is_absent(); }));
    };
    if (count_absent(route_.filtered_by_) > 0) return Image::unknown;
    std::ranges::copy(logged, captured_row_.begin());
    Frame frame{record_, context_, environment_, arena_};
    if (!passes(route_.apply_, captured_row_, frame)) return Image::filtered_out;
    out.assign(row_.size(), Value::absent());
    for (const auto& [place, output] : given_) {
      const Origin& origin = route_.outputs_[output].origin;
      const size_t absent = count_absent(origin);
      if (absent == 0) out[place] = route_.apply_.columns().value_of(output, frame);
      const bool may_have_changed = !is_old && absent < origin.captured_columns.size();
      const bool finds_row = place < key_size_ || key_size_ == 0;
      if (absent > 0 && (may_have_changed || finds_row)) return Image::unknown;
    }
    return Image::mapped;
  } catch (const MappingError&) {
    return Image::unknown;
  }

 private:
  /// False if it is read already.
  bool read(ColumnIndex column) {
    if (std::ranges::count(read_, column) > 0) return false;
    read_.push_back(column);
    selection_.columns.push_back({route_.input()->columns[column].name});
    return true;
  }

  bool passes(const RowMapper& mapper, std::vector<Value>& row, Frame& frame) const {
    frame.row = frame.after = row.data();
    const RowMapper::Verdict verdict = mapper.filter(frame);
    if (verdict != RowMapper::Verdict::lacks_column) return verdict == RowMapper::Verdict::passes;
    throw MappingError(failure_ ? *failure_ : mapper.lacking_column());
  }

  Value value_of(const RowMapper& mapper, size_t output, Frame& frame) try {
    return mapper.columns().value_of(output, frame);
  } catch (const MappingError& error) {
    if (!failure_) failure_.emplace(error);
    return Value::absent();
  }

  /// Without its key, the row's copy on the target would pass for an extra one, and be deleted.
  void mark_unmappable(const MappingError& failure) {
    const Value mark(arena_.copy(std::string(kUnmappable) + failure.cause()));
    size_t first = SIZE_MAX;
    for (const auto& [place, output] : given_) {
      if (!row_[place].is_absent()) continue;
      row_[place] = mark;
      first = std::min(first, place);
    }
    if (key_size_ == 0 || first < key_size_ || first == SIZE_MAX) throw MappingError(failure);
  }

  const MappedRoute& route_;
  size_t key_size_;
  Selection selection_;
  Origin needed_;
  std::vector<ColumnIndex> read_;                 ///< For each column of `selection_`.
  std::vector<std::pair<size_t, size_t>> given_;  ///< A place in `row_`, and its output.
  std::vector<size_t> copied_key_;                ///< Places in `row_`.
  std::vector<Value> source_row_, captured_row_, row_;
  std::optional<MappingError> failure_;
  Record record_{.kind = RecordKind::insert};
  ChangeContext context_{.is_load = true};
  Environment environment_{.ignores_ranges = true};
  Arena arena_;
};

std::vector<std::string> MappedRoute::split(Inspector& source, const Selection& rows,
                                            size_t ranges) const {
  return source.split(Reader(*this, rows).selection(), ranges);
}

void MappedRoute::scan(Inspector& source, const Selection& rows, const KeyRange& range,
                       bool with_versions, const Inspector::RowSink& sink,
                       const std::function<void()>& filtered_out) const {
  Reader reader(*this, rows);
  source.scan(reader.selection(), range, with_versions, [&](Row read, std::string_view version) {
    if (const auto row = reader.map(read)) return sink(*row, version);
    if (filtered_out) filtered_out();
  });
}

void MappedRoute::look_up(Inspector& source, const Selection& rows, std::span<const Value> keys,
                          const Inspector::RowSink& sink) const {
  Reader reader(*this, rows);
  std::vector<Value> copies;
  for (; !keys.empty(); keys = keys.subspan(rows.key_size)) {
    for (const size_t place : reader.copied_key()) copies.push_back(keys[place]);
  }
  source.look_up(reader.selection(), copies, [&](Row read, std::string_view version) {
    if (const auto row = reader.map(read)) sink(*row, version);
  });
}

const TableSchema* MappedRoute::logged_schema() const {
  const TableRule& capture = capture_.rule();
  const bool logs_every_change =
      capture.errors.always_abends() &&
      (capture.filters.empty() || capture.toggles[Toggle::follow_filter]);
  // A change has tokens for its new row only.
  const bool reads_tokens =
      filtered_by_.reads_tokens || std::ranges::any_of(outputs_, [](const Output& output) {
        return output.origin.reads_tokens && output.origin.unreproducible.empty();
      });
  return logs_every_change && !reads_tokens ? apply_.input().get() : nullptr;
}

ImageMapper MappedRoute::image_mapper(const Selection& rows, bool for_old_rows) const {
  return [reader = std::make_shared<Reader>(*this, rows), for_old_rows](Row logged,
                                                                        std::vector<Value>& out) {
    return reader->map_logged(logged, for_old_rows, out);
  };
}

}  // namespace strait
