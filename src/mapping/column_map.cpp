#include "mapping/column_map.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "mapping/key_choice.h"

namespace strait {
namespace {

using enum LogicalType;

BadExpression bad_name(const Name& name, const std::string& message) {
  return {Expr{.place = name.place}, message};
}

template <typename Columns>
size_t require_column(const Columns& columns, const Name& name, const TableName& table) {
  const std::vector<std::string_view> names = names_of(columns);
  if (const auto found = find_name(names, name.text, name.quoted)) return *found;
  throw bad_name(name, fmt::format("{} has no column {}{}", table.display(), name.text,
                                   suggestion(name.text, names)));
}

/// For a destination that has no type of its own to give.
LogicalType natural_type(const Expr& expr, const TableSchema& table) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, expr.text) > 0;
  };
  if (expr.kind == Expr::Kind::name) {
    const auto index = find_name(names_of(table.columns), expr.text, expr.quoted);
    return index && expr.qualifier.empty() ? table.columns[*index].type.logical : text;
  }
  if (expr.kind != Expr::Kind::call)
    return expr.kind == Expr::Kind::number ? decimal : is_utf8(expr.text) ? text : binary;
  if (is_among({"@BEFORE", "@AFTER", "@BEFOREAFTER", "@COMPUTE"}))
    return natural_type(expr.arguments[0], table);
  if (is_among({"@IF", "@EVAL", "@CASE"})) {
    std::set<LogicalType> types;
    const size_t first = expr.text == "@CASE" ? 2 : 1;
    for (size_t i = first; i < expr.arguments.size(); ++i) {
      const bool is_result = (i - first) % 2 == 0 || i + 1 == expr.arguments.size();
      if (is_result && expr.arguments[i].text != "@COLSTAT")
        types.insert(natural_type(expr.arguments[i], table));
    }
    if (types.contains(decimal)) types.erase(integer);
    return types.size() == 1 ? *types.begin() : types.contains(binary) ? binary : text;
  }
  if (is_among({"@BINARY", "@HEXTOBIN", "@OGG_SHA1", "@HIGHVAL", "@LOWVAL"})) return binary;
  const bool counts =
      is_among({"@COLTEST", "@VALONEOF", "@STREQ", "@STREQNULL", "@STRCMP", "@STRCMPNULL",
                "@STRNCMP", "@STRFIND", "@STRLEN", "@NUMSTR", "@NUMBIN", "@DATEDIFF", "@RANGE"});
  return counts || !expr.text.starts_with('@') ? decimal : text;
}

std::string without_affixes(const std::string& name, const NameMatching& matching) {
  std::string bare = ascii_lower(name);
  for (const std::string& prefix : matching.prefixes) {
    if (bare.starts_with(ascii_lower(prefix))) bare.erase(0, prefix.size());
  }
  for (const std::string& suffix : matching.suffixes) {
    if (bare.ends_with(ascii_lower(suffix))) bare.resize(bare.size() - suffix.size());
  }
  return bare;
}

}  // namespace

class ColumnMapBuilder {
 public:
  ColumnMapBuilder(ColumnMap& map, const TableRule& rule, const TargetTable* target,
                   const RuleSet& rules)
      : map_(map),
        input_(*map.input_),
        rule_(rule),
        target_(target),
        rules_(rules),
        lookups_(lookup_names(rule)),
        schema_{input_.id, input_.name} {}

  void run() {
    if (target_ == nullptr || rule_.mirrors_columns()) {
      add_from_source();
    } else {
      add_from_target();
    }
    if (schema_.columns.empty())
      throw bad_name(
          {.place = rule_.place},
          fmt::format("no column of {} is mapped; name some in a COLMAP", input_.name.display()));
    map_.is_identity_ = map_.outputs_.size() == input_.columns.size();
    for (size_t i = 0; i < map_.outputs_.size(); ++i)
      map_.is_identity_ &= map_.outputs_[i].copy_of == i;
    settle_key();
    map_.schema_ =
        schema_ == input_ ? map_.input_ : std::make_shared<TableSchema>(std::move(schema_));
  }

 private:
  void add_from_source() {
    std::vector<bool> kept(input_.columns.size(), !rule_.keeps_listed_columns);
    for (const Name& name : rule_.listed_columns) {
      // A wildcard's tables need not all have it.
      if (rule_.source.has_wildcard() &&
          !find_name(names_of(input_.columns), name.text, name.quoted))
        continue;
      kept[require_column(input_.columns, name, input_.name)] = rule_.keeps_listed_columns;
    }
    for (const ColumnIndex index : input_.key) {
      if (kept[index] || !rule_.key_columns.empty()) continue;
      throw bad_name({.place = rule_.place},
                     fmt::format("{} is in the key of {}, so it cannot be left out",
                                 input_.columns[index].name, input_.name.display()));
    }
    std::vector<const Assignment*> assigned(input_.columns.size());
    std::vector<const Assignment*> added;
    for (const Assignment& entry : rule_.column_map) {
      const auto same = find_name(names_of(input_.columns), entry.name.text, entry.name.quoted);
      (same ? assigned[*same] : added.emplace_back()) = &entry;
    }
    for (size_t i = 0; i < input_.columns.size(); ++i) {
      if (assigned[i] != nullptr) {
        add(input_.columns[i].name, assigned[i]->value, nullptr);
      } else if (kept[i] && rule_.uses_defaults) {
        add_copy(input_.columns[i].name, i, nullptr);
      }
    }
    for (const Assignment* entry : added) add(entry->name.text, entry->value, nullptr);
  }

  void add_from_target() {
    std::vector<const Assignment*> assigned(target_->columns.size());
    for (const Assignment& entry : rule_.column_map) {
      assigned[require_column(target_->columns, entry.name, target_->name)] = &entry;
    }
    // In the source's order, so that a plain copy needs no work for each row.
    std::multimap<size_t, const TargetColumn*> copies;
    for (size_t i = 0; i < assigned.size(); ++i) {
      const TargetColumn& column = target_->columns[i];
      if (assigned[i] != nullptr || !rule_.uses_defaults || column.generated) continue;
      if (const auto source = namesake(column.name)) copies.emplace(*source, &column);
    }
    for (const auto& [source, column] : copies) add_copy(column->name, source, &column->type);
    for (size_t i = 0; i < assigned.size(); ++i) {
      if (assigned[i] != nullptr)
        add(target_->columns[i].name, assigned[i]->value, &target_->columns[i].type);
    }
  }

  [[nodiscard]] std::optional<size_t> namesake(const std::string& name) const {
    const std::vector<std::string_view> names = names_of(input_.columns);
    for (const auto& [target, source] : rule_.matching.names) {
      const auto found = find_name(names, source.text, source.quoted);
      if (found && equal_ignoring_case(target.text, name)) return found;
    }
    if (const auto found = find_name(names, name, rules_.exact_names)) return found;
    if (rule_.matching.prefixes.empty() && rule_.matching.suffixes.empty()) return std::nullopt;
    const auto found = std::ranges::find(
        input_.columns, without_affixes(name, rule_.matching),
        [&](const Column& column) { return without_affixes(column.name, rule_.matching); });
    return found == input_.columns.end() ? std::nullopt
                                         : std::optional<size_t>(found - input_.columns.begin());
  }

  void add_copy(const std::string& name, size_t index, const ColumnType* into) {
    Column column = input_.columns[index];
    const ColumnType& type = column.type;
    const Expr source{Expr::Kind::name, column.name, {}, rule_.place, "", true};
    const bool into_text = into == nullptr ? target_ != nullptr : into->logical == text;
    if (type.logical == text && rule_.toggles[Toggle::trim_var_spaces]) {
      return add_computed(name, {Expr::Kind::call, "@STRRTRIM", {source}, rule_.place}, into);
    }
    if (type.logical == padded_text && type.precision && into_text &&
        !rule_.toggles[Toggle::trim_spaces]) {
      const Expr padded{Expr::Kind::call,
                        "@STRCAT",
                        {source, {Expr::Kind::text, std::string(*type.precision, ' ')}}};
      const Expr width{Expr::Kind::number, std::to_string(*type.precision)};
      return add_computed(name, {Expr::Kind::call, "@STRNCAT", {padded, width}, rule_.place}, into);
    }
    if (into != nullptr && !target_->loosely_typed && needs_conversion(type, *into))
      return add_computed(name, source, into);
    column.name = name;
    schema_.columns.push_back(std::move(column));
    const auto place = static_cast<ColumnIndex>(index);
    map_.outputs_.push_back({.copy_of = place, .dependencies = {{place}}});
  }

  void add(const std::string& name, const Expr& value, const ColumnType* into) {
    const bool is_column = value.kind == Expr::Kind::name && value.qualifier.empty();
    const auto source =
        is_column ? find_name(names_of(input_.columns), value.text, value.quoted) : std::nullopt;
    source ? add_copy(name, *source, into) : add_computed(name, value, into);
  }

  void add_computed(const std::string& name, const Expr& value, const ColumnType* into) {
    const bool has_type = into != nullptr && (!target_->loosely_typed || into->logical == integer ||
                                              into->logical == float64 || into->logical == text);
    Compiler compiler(&input_, lookups_);
    compiler.whole = &value;
    if (has_type) compiler.destination = *into;
    Evaluator evaluate = compiler.compile(value);
    const LogicalType natural = natural_type(value, input_);
    const Conversion convert(
        has_type ? *into : ColumnType{natural, std::string(to_string(natural))},
        rules_.unfit[Misfit::too_precise] == UnfitAction::stop);
    schema_.columns.push_back({.name = name, .type = convert.type()});
    map_.outputs_.push_back({std::nullopt, std::move(evaluate), convert,
                             std::move(compiler.dependencies), value.place,
                             value.kind == Expr::Kind::name});
  }

  void settle_key() {
    const bool is_plain = map_.is_identity_ && rule_.key_columns.empty() &&
                          (target_ == nullptr || rule_.mirrors_columns());
    schema_.key = input_.key;
    if (!rule_.key_columns.empty()) {
      schema_.key.clear();
      for (const Name& name : rule_.key_columns) schema_.key.push_back(key_column(name));
    } else if (!is_plain) {
      const KeyChoice choice = choose_key(input_, schema_, map_.outputs_, target_);
      schema_.key = choice.key;
      map_.prefers_wider_key_ = choice.prefers_wider_key;
    }
    schema_.whole_old_rows = input_.whole_old_rows && (target_ == nullptr || is_plain);
    map_.match_ = schema_.key;
    for (size_t i = 0; i < map_.outputs_.size() && schema_.key.empty(); ++i) {
      if (map_.outputs_[i].dependencies.unreproducible.empty())
        map_.match_.push_back(static_cast<ColumnIndex>(i));
    }
    map_.match_follows_from_key_ = std::ranges::all_of(map_.match_, [&](ColumnIndex i) {
      return within_key(input_, map_.outputs_[i].dependencies);
    });
  }

  /// By the target's name for it, or else the source's.
  [[nodiscard]] ColumnIndex key_column(const Name& name) const {
    const auto source = find_name(names_of(input_.columns), name.text, name.quoted);
    if (source && !find_name(names_of(schema_.columns), name.text, name.quoted)) {
      const auto copy = std::ranges::find(map_.outputs_, std::optional<ColumnIndex>(*source),
                                          &ColumnMap::Output::copy_of);
      if (copy != map_.outputs_.end())
        return static_cast<ColumnIndex>(copy - map_.outputs_.begin());
    }
    return static_cast<ColumnIndex>(
        require_column(schema_.columns, name, {"", "the mapping of " + input_.name.display()}));
  }

  ColumnMap& map_;
  const TableSchema& input_;
  const TableRule& rule_;
  const TargetTable* target_;
  const RuleSet& rules_;
  std::vector<std::string> lookups_;
  TableSchema schema_;
};

ColumnMap::ColumnMap(SchemaRef input, const TableRule& rule, const TargetTable* target,
                     const RuleSet& rules)
    : input_(std::move(input)) {
  ColumnMapBuilder(*this, rule, target, rules).run();
}

bool ColumnMap::needs_old_rows() const {
  return !match_follows_from_key_ || prefers_wider_key_ ||
         std::ranges::any_of(outputs_, [&](const Output& output) {
           const std::set<ColumnIndex>& read = output.dependencies.columns;
           // With a column left out, the result would miss a change to another, or pass for one.
           return output.dependencies.old_row ||
                  ((read.size() > 1 || output.dependencies.tests_presence) &&
                   std::ranges::any_of(
                       read, [&](ColumnIndex i) { return may_be_left_out(input_->columns[i]); }));
         });
}

Value ColumnMap::value_of(size_t index, Frame& frame) const {
  const Output& output = outputs_[index];
  if (output.copy_of) return frame.row[*output.copy_of];
  const Datum result = output.evaluate(frame);
  if (result.state == Datum::State::null) return Value::null();
  if (result.state == Datum::State::missing) return Value::absent();
  const auto bytes = result.is_present() ? (*output.convert)(result, frame.arena) : std::nullopt;
  if (bytes) return Value(*bytes);
  const Column& column = schema_->columns[index];
  throw MappingError(
      fmt::format("cannot map a row of {} to column {}", input_->name.display(), column.name),
      fmt::format(
          "the value from {} is {}", output.place.text,
          result.is_present() ? fmt::format("no {}", to_string(column.type.logical)) : "INVALID"),
      "test for such values with @COLTEST, or set them aside with REPERROR",
      ErrorCode{sqlstate::kBadValue});
}

Value* ColumnMap::map(Frame& frame) const {
  Value* const row = frame.arena.allocate<Value>(outputs_.size()).data();
  for (size_t i = 0; i < outputs_.size(); ++i) row[i] = value_of(i, frame);
  return row;
}

Value* ColumnMap::map_match(Frame& frame) const {
  Value* const row = frame.arena.allocate<Value>(outputs_.size()).data();
  for (const ColumnIndex i : match_) row[i] = value_of(i, frame);
  return row;
}

bool within_key(const TableSchema& table, const Dependencies& dependencies) {
  return std::ranges::all_of(dependencies.columns,
                             [&](ColumnIndex i) { return std::ranges::count(table.key, i) > 0; });
}

bool may_be_left_out(const Column& column) {
  const LogicalType type = column.type.logical;
  return type == text || type == padded_text || type == binary || type == json || type == other ||
         (type == decimal && column.type.precision.value_or(INT32_MAX) > 38);
}

std::vector<std::string> lookup_names(const TableRule& rule) {
  std::vector<std::string> names;
  names.reserve(rule.lookups.size());
  for (const Lookup& lookup : rule.lookups) names.push_back(lookup.id.text);
  return names;
}

}  // namespace strait
