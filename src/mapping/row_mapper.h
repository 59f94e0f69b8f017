#pragma once

#include "mapping/column_map.h"
#include "mapping/events.h"
#include "mapping/lookups.h"

namespace strait {

/// One rule, compiled for one version of one table. Not thread-safe.
class RowMapper {
 public:
  enum class Verdict {
    passes,
    dropped,
    enters,  ///< An update brings its row within the filter, so it is an insert.
    leaves,  ///< An update takes its row out, so it is a delete.
    lacks_column,
  };

  /// As ColumnMap's, but it throws only Error. The rules must outlive it.
  RowMapper(const SchemaRef& input, const TableRule& rule, const TargetTable* target,
            const RuleSet& rules);

  [[nodiscard]] const SchemaRef& input() const { return input_; }
  [[nodiscard]] const TableRule& rule() const { return rule_; }
  [[nodiscard]] const ColumnMap& columns() const { return *columns_; }

  /// Its rules have a NODE parameter.
  [[nodiscard]] bool is_of_node() const { return is_of_node_; }

  /// What the filters read.
  [[nodiscard]] const Dependencies& filtered_by() const { return filtered_by_; }

  [[nodiscard]] bool needs_old_rows() const;

  /// Of the input. Empty when only the whole row finds it on the target.
  [[nodiscard]] std::vector<ColumnIndex> identifying_columns() const;

  /// Decodes the frame's record into its arena, and points it at the row that the change leaves.
  void decode(Frame& frame) const;

  /// Runs the lookups, the filters and the events. What is only to be noted in the discard file
  /// goes to `notes`.
  [[nodiscard]] Verdict screen(Frame& frame, Events& events, std::vector<Error>& notes) {
    return screens_ ? run_screens(frame, events, notes) : Verdict::passes;
  }

  /// Whether the filters keep the frame's row.
  [[nodiscard]] Verdict filter(Frame& frame) const;

  /// A truncate has no row, so only tests of its transaction, as of its CSN, can drop it.
  [[nodiscard]] bool takes_truncate(const ChangeContext& context, Environment& environment) const;

  /// The record's tokens, and before them those of the rule.
  [[nodiscard]] std::string tokens(Frame& frame) const;

  /// Why a change with the verdict lacks_column is discarded.
  [[nodiscard]] MappingError lacking_column() const;

 private:
  [[nodiscard]] Verdict run_screens(Frame& frame, Events& events, std::vector<Error>& notes);
  [[nodiscard]] Verdict follow_filter(Frame& frame) const;
  [[nodiscard]] Verdict test(size_t index, Frame& frame) const;
  [[nodiscard]] bool wants_following(const Expr& test, const Dependencies& reads) const;
  void compile_filters(Compiler& compiler);

  SchemaRef input_;
  const TableRule& rule_;
  std::optional<ColumnMap> columns_;
  std::optional<Lookups> lookups_;
  std::vector<Evaluator> filters_;
  std::vector<bool> is_followed_;  ///< For each filter: FOLLOWFILTER asks it about the old row too.
  std::vector<Evaluator> transaction_tests_;
  std::vector<Evaluator> tokens_;
  Dependencies filtered_by_;
  Dependencies read_otherwise_;
  bool is_of_node_;
  bool screens_ = false;
  bool follows_filter_ = false;
  bool follows_beyond_key_ = false;
  bool fills_from_old_row_ = false;
};

/// The Error for an expression that does not suit its table.
[[nodiscard]] Error unusable(const BadExpression& problem);

/// The log has the key of a changed row, and the rule needs more.
[[nodiscard]] MappingError old_row_unknown(const TableSchema& table, const TableRule& rule);

}  // namespace strait
