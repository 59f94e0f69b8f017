#include "mapping/row_mapper.h"

#include <fmt/core.h>

#include <algorithm>

#include "mapping/expression/functions.h"
#include "mapping/expression/getenv.h"

namespace strait {
namespace {

constexpr const char* kLogMore =
    "put GETUPDATEBEFORES in the Extract's file, so that later changes carry the whole old row";

bool reads_row(const Expr& expr) {
  const bool is_call = expr.kind == Expr::Kind::call;
  return expr.kind == Expr::Kind::name ||
         (is_call &&
          (expr.text == "@TOKEN" || expr.text == "@RANGE" || expr.text == "@DBFUNCTION")) ||
         std::ranges::any_of(expr.arguments, reads_row);
}

void add_transaction_tests(const Expr& test, Compiler& compiler, std::vector<Evaluator>& tests) {
  if (!reads_row(test)) return tests.push_back(compiler.compile(test));
  if (test.kind != Expr::Kind::call || test.text != "AND") return;
  for (const Expr& part : test.arguments) add_transaction_tests(part, compiler, tests);
}

}  // namespace

RowMapper::RowMapper(const SchemaRef& input, const TableRule& rule, const TargetTable* target,
                     const RuleSet& rules)
    : input_(input), rule_(rule), is_of_node_(rules.node.has_value()) {
  try {
    columns_.emplace(input, rule, rule.layer == Layer::copy ? target : nullptr, rules);
    const std::vector<std::string> names = lookup_names(rule);
    Compiler compiler(input.get(), names);
    compile_filters(compiler);
    for (const Assignment& token : rule.tokens) tokens_.push_back(compiler.compile(token.value));
    lookups_.emplace(rule, compiler);
    read_otherwise_ = std::move(compiler.dependencies);
  } catch (const BadExpression& problem) {
    throw unusable(problem);
  }
  screens_ = !rule.filters.empty() || !rule.lookups.empty() || !rule.events.empty();
  follows_filter_ = std::ranges::count(is_followed_, true) > 0;
  fills_from_old_row_ = screens_ || !tokens_.empty() || !columns_->is_identity() ||
                        !rule.keeps_operations() || rule.tolerates_errors() || is_of_node_ ||
                        rule.conflicts.is_given();
}

std::vector<ColumnIndex> RowMapper::identifying_columns() const {
  if (rule_.key_columns.empty() && !input_->key.empty()) return input_->key;
  std::vector<ColumnIndex> columns;
  for (const ColumnIndex i : columns_->schema()->key)
    std::ranges::copy(columns_->outputs()[i].dependencies.columns, std::back_inserter(columns));
  return columns;
}

bool RowMapper::wants_following(const Expr& test, const Dependencies& reads) const {
  if (!reads.unreproducible.empty() || !rule_.keeps_operations()) return false;
  if (rule_.toggles[Toggle::follow_filter]) return true;
  // Otherwise the new range's group would update a row that the old one's may not have written yet.
  return test.kind == Expr::Kind::call && test.text == "@RANGE" &&
         !rule_.toggles.is_turned_off(Toggle::follow_filter) &&
         (input_->key.empty() || input_->whole_old_rows || within_key(*input_, reads));
}

void RowMapper::compile_filters(Compiler& compiler) {
  compiler.range_key = identifying_columns();
  for (const RowFilter& filter : rule_.filters) {
    filters_.push_back(compiler.compile(filter.test));
    const bool tests_all = filter.operations.size() == 3 && !filter.raises;
    if (tests_all) add_transaction_tests(filter.test, compiler, transaction_tests_);
    const Dependencies reads = std::exchange(compiler.dependencies, {});
    is_followed_.push_back(tests_all && wants_following(filter.test, reads));
    if (is_followed_.back() && !within_key(*input_, reads)) follows_beyond_key_ = true;
    filtered_by_.add(reads);
  }
}

bool RowMapper::takes_truncate(const ChangeContext& context, Environment& environment) const {
  const Record truncate{.kind = RecordKind::truncate};
  Arena arena;
  Frame frame{truncate, context, environment, arena};
  return std::ranges::none_of(transaction_tests_, [&](const Evaluator& holds) {
    return truth_of(holds(frame)).bytes == "0";
  });
}

bool RowMapper::needs_old_rows() const {
  if (input_->key.empty() || input_->whole_old_rows) return false;
  const Toggles& on = rule_.toggles;
  const auto becomes_insert = [&](RecordKind kind) {
    return on.takes(kind) && on.applied_as(kind) == RecordKind::insert;
  };
  const bool may_insert_updates =
      becomes_insert(RecordKind::update) || (follows_filter_ && on[Toggle::follow_filter]) ||
      on[Toggle::insert_missing_updates] || on[Toggle::handle_collisions] || rule_.exceptions;
  const auto reads_beyond_key = [&](const Dependencies& reads) {
    return reads.old_row || !within_key(*input_, reads);
  };
  return rule_.wants_old_rows || is_of_node_ || on[Toggle::update_befores] ||
         on.is_turned_off(Toggle::compress_updates) || on.is_turned_off(Toggle::compress_deletes) ||
         becomes_insert(RecordKind::remove) ||
         (may_insert_updates &&
          std::ranges::any_of(input_->columns,
                              [&](const Column& column) {
                                return may_be_left_out(column) &&
                                       std::ranges::count(input_->key,
                                                          &column - input_->columns.data()) == 0;
                              })) ||
         reads_beyond_key(filtered_by_) || reads_beyond_key(read_otherwise_) ||
         columns_->needs_old_rows();
}

void RowMapper::decode(Frame& frame) const {
  const size_t width = input_->columns.size();
  const auto decoded = [&](std::string_view image) {
    const std::span<Value> row = frame.arena.allocate<Value>(width);
    decode_row(image, row);
    return row.data();
  };
  const Record& record = frame.record;
  Value* const after = record.kind == RecordKind::remove ? nullptr : decoded(record.after);
  Value* const before =
      record.kind == RecordKind::insert || record.before.empty() ? nullptr : decoded(record.before);
  for (size_t i = 0; i < width && fills_from_old_row_ && before != nullptr && after != nullptr;
       ++i) {
    if (after[i].is_absent()) after[i] = before[i];
  }
  if (after == nullptr && before == nullptr) throw MalformedBytes("a delete has no row");
  frame.before = before;
  frame.after = after;
  frame.row = after != nullptr ? after : before;
}

RowMapper::Verdict RowMapper::run_screens(Frame& frame, Events& events, std::vector<Error>& notes) {
  lookups_->run(frame, true, notes);
  const Verdict verdict = follows_filter_ && frame.record.kind != RecordKind::insert
                              ? follow_filter(frame)
                              : filter(frame);
  if (verdict == Verdict::dropped || verdict == Verdict::lacks_column) return verdict;
  if (!frame.context.is_load && !events.fire(rule_, frame.context, notes)) return Verdict::dropped;
  lookups_->run(frame, false, notes);
  return verdict;
}

RowMapper::Verdict RowMapper::test(size_t index, Frame& frame) const {
  const RowFilter& filter = rule_.filters[index];
  if (filter.operations.find(static_cast<char>(frame.record.kind)) == std::string::npos)
    return Verdict::passes;
  const Datum truth = truth_of(filters_[index](frame));
  if (truth.bytes == "1") return Verdict::passes;
  if (truth.state == Datum::State::missing) return Verdict::lacks_column;
  const auto failure = [&] {
    return fmt::format("a row of {} failed the filter at {}", input_->name.display(),
                       filter.test.place.text);
  };
  if (truth.state == Datum::State::invalid) {
    throw MappingError(failure(), "the test is INVALID",
                       "compare text with @STREQ, or test for such values with @COLTEST",
                       ErrorCode{sqlstate::kBadValue});
  }
  if (!filter.raises) return Verdict::dropped;
  throw MappingError(failure(), fmt::format("it raises error {}", *filter.raises),
                     "give that error a REPERROR rule",
                     ErrorCode{sqlstate::kRaised, *filter.raises});
}

RowMapper::Verdict RowMapper::filter(Frame& frame) const {
  for (size_t i = 0; i < filters_.size(); ++i) {
    if (const Verdict verdict = test(i, frame); verdict != Verdict::passes) return verdict;
  }
  return Verdict::passes;
}

/// Of an update or a delete.
RowMapper::Verdict RowMapper::follow_filter(Frame& frame) const {
  for (size_t i = 0; i < filters_.size(); ++i) {
    const Verdict verdict = is_followed_[i] ? Verdict::passes : test(i, frame);
    if (verdict != Verdict::passes) return verdict;
  }
  const auto keeps = [&](Value* row) {
    Frame image = frame;
    image.row = row;
    for (size_t i = 0; i < filters_.size(); ++i) {
      const Verdict verdict = is_followed_[i] ? test(i, image) : Verdict::passes;
      if (verdict == Verdict::lacks_column) throw old_row_unknown(*input_, rule_);
      if (verdict == Verdict::dropped) return false;
    }
    return true;
  };
  if (frame.before == nullptr && follows_beyond_key_) throw old_row_unknown(*input_, rule_);
  const bool now = keeps(frame.row);
  if (frame.before == nullptr || frame.before == frame.row || keeps(frame.before) == now)
    return now ? Verdict::passes : Verdict::dropped;
  return now ? Verdict::enters : Verdict::leaves;
}

std::string RowMapper::tokens(Frame& frame) const {
  std::string tokens;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    const Datum value = tokens_[i](frame);
    if (value.state <= Datum::State::null)
      append_token(tokens, user_token_name(rule_.tokens[i].name.text), encode_token(value));
  }
  return tokens.append(frame.record.tokens);
}

MappingError RowMapper::lacking_column() const {
  return {fmt::format("a change to {} is discarded", input_->name.display()),
          fmt::format("it lacks a value that the filter of the statement at {} tests",
                      rule_.place.text),
          kLogMore};
}

Error unusable(const BadExpression& problem) {
  return {"cannot use the parameters at " + problem.place.text, problem.what(),
          "correct the statement, then start again"};
}

MappingError old_row_unknown(const TableSchema& table, const TableRule& rule) {
  return {fmt::format("cannot map a change to {}", table.name.display()),
          fmt::format("the statement at {} needs old values that the trail does not have",
                      rule.place.text),
          fmt::format("run `strait replicate` with --reload {}; or, for groups of your own, {}",
                      table.name.display(), kLogMore),
          ErrorCode{sqlstate::kBadValue}};
}

}  // namespace strait
