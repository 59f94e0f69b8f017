#include "apply/schema_follower.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/counters.h"
#include "apply/displaced_tables.h"
#include "apply/route_changer.h"
#include "base/log.h"
#include "mapping/binding.h"

namespace strait {
namespace {

constexpr const char* kCounterSavepoint = "strait_counter";

const RuleSet& capture_of_everything() {
  static const RuleSet rules = rules_for_plain_copy(false);
  return rules;
}

DdlOperation main_operation(const SchemaChange& change) {
  if (!change.before) return DdlOperation::create_table;
  if (!change.after) return DdlOperation::drop_table;
  if (change.renames_table()) return DdlOperation::rename_table;
  TableDefinition same_indexes = *change.after;
  same_indexes.indexes = change.before->indexes;
  if (same_indexes != change.before) return DdlOperation::alter_table;
  return change.after->indexes.size() < change.before->indexes.size() ? DdlOperation::drop_index
                                                                      : DdlOperation::create_index;
}

/// What the stream's schema alone tells of a change, with only the parts that name their columns.
SchemaChange inferred_change(const TableState& route, TableSchema seen, bool is_from_catalog) {
  TableDefinition before =
      route.definition ? *route.definition : TableDefinition{.dialect = "unknown"};
  before.schema = *route.schema;
  before.generated_columns.clear();
  before.native_alterations.clear();
  std::erase_if(before.indexes, [](const IndexDefinition& index) { return index.columns.empty(); });
  seen.name = before.schema.name;
  for (Column& column : seen.columns) {
    const Column* known = before.schema.find_column(column.name);
    if (known != nullptr && !is_from_catalog)
      std::tie(column.id, column.nullable) = std::tie(known->id, known->nullable);
  }
  SchemaChange change = change_between(before, with_schema(before, std::move(seen)));
  const auto is_new = [&](const Column& column) { return change.origin_of(column) == nullptr; };
  if (!change.renamed.empty() || (!change.dropped_columns().empty() &&
                                  std::ranges::any_of(change.after->schema.columns, is_new)))
    change.unlogged = "columns were renamed or replaced, and the log does not tell which";
  return change;
}

}  // namespace

SchemaFollower::SchemaFollower(Target& target, const RuleSet& applies, StateBook* book,
                               FollowOptions options,
                               std::optional<std::string> source_default_schema, Clock& clock,
                               std::stop_token stop)
    : target_(target),
      rules_{options.captures != nullptr ? *options.captures : capture_of_everything(), applies},
      book_(book),
      options_(std::move(options)),
      source_default_schema_(std::move(source_default_schema)),
      clock_(clock),
      stop_(std::move(stop)) {}

const TargetNames& SchemaFollower::names() {
  if (names_) return *names_;
  const bool are_all_by_default =
      source_default_schema_ &&
      std::ranges::all_of(rules_.applies.rules, [](const TableRule& rule) {
        return !rule.target || rule.target->display() == "*";
      });
  return names_.emplace(target_.traits(),
                        are_all_by_default ? std::vector<TableName>() : target_.list_tables(),
                        source_default_schema_);
}

void SchemaFollower::follow(const SchemaChange& change, const FollowedStep& step) {
  if (step.is_echo && book_ == nullptr) return;
  names_.reset();
  target_.claim_definitions();
  book_ != nullptr ? follow_in(*book_, rules_, change, step, true) : follow_by_rules(change, step);
}

/// With states that last for this change alone.
void SchemaFollower::follow_by_rules(const SchemaChange& change, const FollowedStep& step) {
  const auto is_taken = [&](const std::optional<TableDefinition>& side) {
    return side && is_replicated(rules_.captures, rules_.applies, side->schema.name, {});
  };
  const bool is_mapped =
      !change.rows_are_elsewhere && (is_taken(change.before) || is_taken(change.after));
  RuleSet by_own_name = rules_for_plain_copy(true);
  by_own_name.ddl = rules_.applies.ddl;
  const RuleSet& applies = is_mapped ? rules_.applies : by_own_name;
  TableStates states;
  const auto add_routes = [&](const TableSchema& table) {
    for (const Route& route : find_routes(applies, table.name, {}, names())) {
      if (!route.rule->target) continue;
      states[free_key(states, table.id)] = {.phase = TableState::Phase::live,
                                            .target = route.target,
                                            .schema = std::make_shared<TableSchema>(table),
                                            .rule = route.rule->key};
    }
  };
  if (change.before) add_routes(change.before->schema);
  for (const ForeignKey& key :
       change.after ? change.after->foreign_keys : std::vector<ForeignKey>()) {
    if (key.parent != change.after->schema.name) add_routes({.name = key.parent});
  }
  StateBook book(std::move(states));
  SchemaChange own = change;
  if (!is_mapped) own.unlogged.reset();
  if (change.renames_table() && book.routes_of(change.table().id).empty())
    own = {.after = change.after, .unlogged = "a table that was not mapped took its name"};
  follow_in(book, {rules_.captures, applies}, std::move(own), step, is_mapped);
}

void SchemaFollower::follow_in(StateBook& book, const PipelineRules& rules, SchemaChange change,
                               const FollowedStep& step, bool is_mapped) {
  const TableName name = change.table().name;
  change.left_out.merge(rules.applies.ddl.left_out(name, is_mapped, rules.applies.exact_names));
  if (!is_mapped && change.left_out.contains(main_operation(change))) return;
  SchemaChange skipped = change;
  skipped.left_out = {DdlOperation::create_table, DdlOperation::rename_table,
                      DdlOperation::drop_table};
  const RouteChanger::Context context{target_, rules, book, options_, step, names()};
  RouteChanger changer(context, change);
  RouteChanger skipper(context, skipped);
  const bool skips = step.is_skipped || options_.skipped_csn == step.transaction.csn;
  if (skips)
    log::warn(fmt::format("skipped a schema change to {}: {}", name.display(), change.summary()));
  const auto is_done = [&](const std::function<void()>& work) {
    return !skips && attempt(change, step, work);
  };

  std::vector<TableId> keys = book.routes_of(change.table().id);
  // A journal reads the copy that is to be dropped, and a longer name may be that of a layer.
  const bool layers_first =
      !change.after || change.after->schema.name.name.size() > name.name.size();
  std::ranges::stable_partition(
      keys, [&](TableId key) { return rules.is_layer(book.states().at(key)) == layers_first; });
  if (!change.before && keys.empty() && !options_.is_aside) {
    for (const Route& route : changer.routes_for(name)) is_done([&] { changer.create(route); });
  }
  for (const TableId first_key : keys) {
    if (!book.states().contains(first_key)) continue;
    std::optional<TableId> key = first_key;
    if (!change.before) {
      if (book.states().at(first_key).takes(step.transaction.position))
        is_done([&] { changer.reload(first_key, "another table has taken its name"); });
    } else if (!change.after) {
      if (!is_done([&] { changer.drop(first_key); })) skipper.drop(first_key);
    } else {
      if (change.renames_table() && !is_done([&] { key = changer.rename(first_key); }))
        key = skipper.rename(first_key);
      if (key && !is_done([&] { changer.alter(*key); })) skipper.pass_over(*key);
    }
  }
  if (change.before) changer.tell_children();
  track_displaced(book, change);
  wants_review_ |= changer.wants_review || change.renames_table();
}

void SchemaFollower::adapt(const TableSchema& seen, bool is_from_catalog,
                           const FollowedStep& step) {
  target_.claim_definitions();
  for (const TableId key : book_->routes_of(seen.id)) {
    const TableState& route = book_->states().at(key);
    if (!route.takes(step.transaction.position) ||
        (is_from_catalog ? route.schema->columns == seen.columns
                         : same_columns(*route.schema, seen)))
      continue;
    SchemaChange change = inferred_change(route, seen, is_from_catalog);
    change.left_out = rules_.ddl_left_out(route.schema->name);
    RouteChanger changer({target_, rules_, *book_, options_, step, names()}, change);
    if (options_.skipped_csn == step.transaction.csn ||
        !attempt(change, step, [&] { changer.alter(key); }))
      changer.pass_over(key);
    changer.tell_children();
    wants_review_ |= changer.wants_review;
  }
}

bool SchemaFollower::attempt(const SchemaChange& change, const FollowedStep& step,
                             const std::function<void()>& work) {
  const RuleSet& applies = rules_.applies;
  for (int retries = 0;; ++retries) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.is_transient()) throw;
      const auto rule =
          std::ranges::find_if(applies.ddl.errors, [&](const DdlErrorRule& candidate) {
            return candidate.errors.find_response(error.error_code()) &&
                   passes(candidate.clauses, {main_operation(change), change.table().name},
                          applies.exact_names);
          });
      const Error failure = refusal(change, step, error);
      if (rule == applies.ddl.errors.end()) throw Error(failure);
      if (retries < rule->retries) {
        log::warn(fmt::format("{}: {}; retry {} of {}", failure.failure(), failure.cause(),
                              retries + 1, rule->retries));
        clock_.sleep(rule->retry_delay, stop_);
        continue;
      }
      if (rule->errors.find_response(error.error_code())->action == ErrorResponse::Action::abend)
        throw Error(failure);
      log::warn(
          fmt::format("{}: {}; ignored, as DDLERROR says", failure.failure(), failure.cause()));
      return false;
    }
  }
}

Error SchemaFollower::refusal(const SchemaChange& change, const FollowedStep& step,
                              const Error& cause) const {
  const std::string table = change.table().name.display();
  const std::string ways_on =
      book_ == nullptr
          ? "make the change on the target by hand and start the group again; or skip it with "
            "START "
            "and SKIPTRANSACTION, or with a DDL EXCLUDE; or load the table afresh with "
            "SOURCEISTABLE"
          : fmt::format(
                "make the change on the target by hand and run the same command again; or skip it "
                "by adding --skip-ddl {0}; or copy the table afresh with `strait resync {1}`; or "
                "leave it out with --exclude {1}",
                step.transaction.csn, table);
  return {fmt::format("cannot apply a schema change to {} ({})", table, change.summary()),
          cause.failure() + ": " + cause.cause(), ways_on, cause.error_code()};
}

void SchemaFollower::advance(const Counter& counter) {
  const TableStates* states = book_ != nullptr ? &book_->states() : nullptr;
  for (const Counter& mapped : counters_on_target(counter, rules_.applies, states, names())) {
    target_.savepoint(kCounterSavepoint);
    try {
      target_.advance_counter(mapped, false);
      target_.release_savepoint(kCounterSavepoint);
    } catch (const Error& error) {
      if (error.is_transient()) throw;
      target_.roll_back_to(kCounterSavepoint);
      if (failed_counters_.insert(mapped.display()).second)
        log::warn(
            fmt::format("{}: {}; it stays behind the source's", error.failure(), error.cause()));
    }
  }
}

}  // namespace strait
