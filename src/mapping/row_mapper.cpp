#include "mapping/row_mapper.h"

#include <fmt/core.h>

#include <algorithm>

#include "mapping/expression/functions.h"
#include "mapping/expression/getenv.h"

namespace strait {
namespace {

constexpr const char* kLogMore =
    "put GETUPDATEBEFORES in the Extract's file, so that later changes carry the whole old row";

}  // namespace

RowMapper::RowMapper(const SchemaRef& input, const TableRule& rule, const TargetTable* target,
                     const RuleSet& rules)
    : input_(input), rule_(rule) {
  try {
    columns_.emplace(input, rule, target, rules);
    const std::vector<std::string> names = lookup_names(rule);
    Compiler compiler(input.get(), names);
    for (const RowFilter& filter : rule.filters) filters_.push_back(compiler.compile(filter.test));
    filtered_by_ = std::exchange(compiler.dependencies, {});
    for (const Assignment& token : rule.tokens) tokens_.push_back(compiler.compile(token.value));
    lookups_.emplace(rule, compiler);
    read_otherwise_ = std::move(compiler.dependencies);
  } catch (const BadExpression& problem) {
    throw unusable(problem);
  }
  const auto tests_all = [](const RowFilter& filter) {
    return filter.operations.size() == 3 && !filter.raises;
  };
  if (!std::ranges::all_of(rule.filters, tests_all) && filtered_by_.unreproducible.empty()) {
    filtered_by_.unreproducible = "ON, IGNORE or RAISEERROR";
  }
  screens_ = !rule.filters.empty() || !rule.lookups.empty() || !rule.events.empty();
  follows_filter_ = !rule.filters.empty() && filtered_by_.unreproducible.empty() &&
                    rule.keeps_operations() && rule.toggles[Toggle::follow_filter];
  fills_from_old_row_ = screens_ || !tokens_.empty() || !columns_->is_identity() ||
                        !rule.keeps_operations() || rule.tolerates_errors();
}

bool RowMapper::needs_old_rows() const {
  if (input_->key.empty() || input_->whole_old_rows) return false;
  const Toggles& on = rule_.toggles;
  const auto becomes_insert = [&](RecordKind kind) {
    return on.takes(kind) && on.applied_as(kind) == RecordKind::insert;
  };
  const bool may_insert_updates = becomes_insert(RecordKind::update) || follows_filter_ ||
                                  on[Toggle::insert_missing_updates] ||
                                  on[Toggle::handle_collisions] || rule_.exceptions;
  const auto reads_beyond_key = [&](const Dependencies& reads) {
    return reads.old_row || !within_key(*input_, reads);
  };
  return rule_.wants_old_rows || on[Toggle::update_befores] ||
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
  const Verdict verdict = follows_filter_ && frame.record.kind == RecordKind::update
                              ? follow_filter(frame)
                              : filter(frame);
  if (verdict == Verdict::dropped || verdict == Verdict::lacks_column) return verdict;
  if (!frame.context.is_load && !events.fire(rule_, frame.context, notes)) return Verdict::dropped;
  lookups_->run(frame, false, notes);
  return verdict;
}

RowMapper::Verdict RowMapper::filter(Frame& frame) const {
  for (size_t i = 0; i < filters_.size(); ++i) {
    const RowFilter& filter = rule_.filters[i];
    if (filter.operations.find(static_cast<char>(frame.record.kind)) == std::string::npos) continue;
    const Datum truth = truth_of(filters_[i](frame));
    if (truth.bytes == "1") continue;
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
  return Verdict::passes;
}

RowMapper::Verdict RowMapper::follow_filter(Frame& frame) const {
  const Verdict now = filter(frame);
  if (frame.before == nullptr && within_key(*input_, filtered_by_)) return now;
  if (frame.before == nullptr) throw old_row_unknown(*input_, rule_);
  Frame old = frame;
  old.row = frame.before;
  const Verdict earlier = filter(old);
  if (now == Verdict::lacks_column || earlier == Verdict::lacks_column)
    throw old_row_unknown(*input_, rule_);
  if (now == earlier) return now;
  return now == Verdict::passes ? Verdict::enters : Verdict::leaves;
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
