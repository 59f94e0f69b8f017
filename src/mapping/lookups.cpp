#include "mapping/lookups.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"

namespace strait {
namespace {

constexpr const char* kSavepoint = "strait_lookup";

/// So that a failure that is ignored leaves the transaction usable.
std::vector<SqlField> run_guarded(SqlSession& session, const UserSql& sql,
                                  std::span<const SqlArgument> arguments) {
  session.savepoint(kSavepoint);
  try {
    std::vector<SqlField> fields = session.run(sql, arguments);
    session.release_savepoint(kSavepoint);
    return fields;
  } catch (const Error& error) {
    if (!error.is_transient()) session.roll_back_to(kSavepoint);
    throw;
  }
}

}  // namespace

Lookups::Lookups(const TableRule& rule, Compiler& compiler)
    : lookups_(rule.lookups), results_(rule.lookups.size()) {
  arguments_.reserve(lookups_.size());
  for (const Lookup& lookup : lookups_)
    arguments_.push_back(compiler.compile_all(lookup.arguments));
}

void Lookups::run(Frame& frame, bool before_filter, std::vector<Error>& notes) {
  if (lookups_.empty() || frame.environment.session == nullptr) return;
  frame.lookups = &results_;
  if (before_filter) results_.assign(results_.size(), {});
  std::vector<Error> raised;
  for (size_t i = 0; i < lookups_.size(); ++i) {
    const Lookup& lookup = lookups_[i];
    const bool suits =
        lookup.operations.empty() ||
        lookup.operations.find(static_cast<char>(frame.record.kind)) != std::string::npos;
    if (lookup.before_filter != before_filter || !suits) continue;
    try {
      results_[i] = recall_or_call(i, frame);
    } catch (const Error& error) {
      if (error.is_transient()) throw;
      using enum Lookup::OnError;
      const bool is_fatal = lookup.on_error == fatal || error.error_code().sqlstate.empty();
      const Error placed(fmt::format("the SQLEXEC at {} failed", lookup.id.place.text),
                         error.cause(),
                         "mend the statement or its data, or choose another ERROR option",
                         is_fatal ? ErrorCode() : error.error_code());
      if (is_fatal || lookup.on_error == final) throw Error(placed);
      if (lookup.on_error == raise) raised.push_back(placed);
      if (lookup.on_error == report) notes.push_back(placed);
      if (lookup.on_error == ignore && !std::exchange(warned_, true))
        log::warn(fmt::format("{}: {}; its results are MISSING, as it has no ERROR option",
                              placed.failure(), placed.cause()));
    }
  }
  if (!raised.empty()) throw Error(raised.front());
}

std::vector<SqlField> Lookups::recall_or_call(size_t index, Frame& frame) {
  using enum Lookup::Frequency;
  const Lookup& lookup = lookups_[index];
  if (lookup.frequency == map) return call(index, frame);
  const bool for_each_row = lookup.frequency == source_row;
  const std::string occasion =
      fmt::format("{} {}", lookup.frequency == once ? "" : frame.context.transaction.position,
                  for_each_row ? frame.context.ordinal : 0);
  // The MAPs of one source row share the results of one ID.
  auto& [known_for, fields] =
      frame.environment.memory
          .lookups[for_each_row ? ascii_upper(lookup.id.text) : lookup.id.place.text];
  if (known_for != occasion) {
    fields = call(index, frame);
    known_for = occasion;
  }
  return fields;
}

std::vector<SqlField> Lookups::call(size_t index, Frame& frame) {
  const Lookup& lookup = lookups_[index];
  std::vector<SqlArgument> arguments;
  for (const Evaluator& evaluate : arguments_[index]) {
    const Datum value = evaluate(frame);
    if (value.state > Datum::State::null && !lookup.optional[arguments.size()]) return {};
    const LogicalType type = value.is_numeric()                  ? LogicalType::decimal
                             : value.type == LogicalType::binary ? value.type
                                                                 : LogicalType::text;
    arguments.push_back({value.is_present() ? Value(value.bytes) : Value::null(), type});
  }
  SqlSession& session = *frame.environment.session;
  const bool may_go_on =
      lookup.on_error < Lookup::OnError::final && frame.environment.in_transaction;
  return may_go_on ? run_guarded(session, lookup.sql, arguments)
                   : session.run(lookup.sql, arguments);
}

}  // namespace strait
