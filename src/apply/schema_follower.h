#pragma once

#include <functional>
#include <set>

#include "apply/pipeline_rules.h"
#include "apply/state_book.h"
#include "base/clock.h"
#include "mapping/routes.h"

namespace strait {

struct FollowOptions {
  /// The Extract's statements, in a pipeline. Null in a Replicat of the user's own, which has no
  /// way to load a table.
  const RuleSet* captures = nullptr;

  /// It brings loaded tables up to the pipeline's own Replicat, which alone creates, renames and
  /// drops.
  bool is_aside = false;

  /// Ends any load of that route, whose table is about to be renamed or dropped. May be empty.
  std::function<void(TableId)> interrupt_load;

  std::optional<uint64_t> skipped_csn;  ///< Its schema changes are passed over.
};

/// One record of a source transaction, as a schema change sees it.
struct FollowedStep {
  TransactionHeader transaction;
  uint64_t record = 0;
  int64_t rank = 0;  ///< As in ChangeContext.
  bool is_skipped = false;
  bool is_echo = false;  ///< The mesh brought it to the source, so the target has it already.

  /// Call it before changing that table on the target. Returns whether an earlier attempt, which
  /// was cut short, has changed its columns.
  std::function<bool(const TableName&)> announce;

  /// Call it before writing rows, which then commit with the step.
  std::function<void()> resume;
};

/// Carries schema changes and counters to the target, inside its transaction, and keeps the routes'
/// states in step. The names of target tables follow the trail. A table's definition and rows
/// follow it only from the route's start, as its load has all before that.
class SchemaFollower {
 public:
  /// Without a book, routes go by the MAP statements alone. The references must outlive it.
  SchemaFollower(Target& target, const RuleSet& applies, StateBook* book, FollowOptions options,
                 std::optional<std::string> source_default_schema, Clock& clock,
                 std::stop_token stop);

  /// Whether routes adapt to columns that no ddl record has announced.
  [[nodiscard]] bool infers() const { return rules_.captures.ddl.is_given; }

  void follow(const SchemaChange& change, const FollowedStep& step);

  /// For a table that the stream shows with that schema, which one of its routes does not have.
  void adapt(const TableSchema& seen, bool is_from_catalog, const FollowedStep& step);

  void advance(const Counter& counter);

  /// Since the last call, a table has come to need a load, or may have.
  [[nodiscard]] bool take_wish_for_review() { return std::exchange(wants_review_, false); }

 private:
  [[nodiscard]] const TargetNames& names();
  void follow_by_rules(const SchemaChange& change, const FollowedStep& step);
  void follow_in(StateBook& book, const PipelineRules& rules, SchemaChange change,
                 const FollowedStep& step, bool is_mapped);
  /// Returns whether `work` was done, and not ignored as DDLERROR says.
  bool attempt(const SchemaChange& change, const FollowedStep& step,
               const std::function<void()>& work);
  [[nodiscard]] Error refusal(const SchemaChange& change, const FollowedStep& step,
                              const Error& cause) const;

  Target& target_;
  const PipelineRules rules_;
  StateBook* book_;
  FollowOptions options_;
  std::optional<std::string> source_default_schema_;
  Clock& clock_;
  std::stop_token stop_;
  std::optional<TargetNames> names_;
  std::set<std::string> failed_counters_;
  bool wants_review_ = false;
};

}  // namespace strait
