#pragma once

#include <optional>

#include "engine/target_table.h"
#include "mapping/conversion.h"
#include "mapping/expression/compiler.h"
#include "mapping/table_rule.h"

namespace strait {

/// Works out the columns that a rule gives from one version of a table. Immutable.
class ColumnMap {
 public:
  struct Output {
    std::optional<ColumnIndex>
        copy_of;  ///< Set when it takes an input column's values as they are.
    Evaluator evaluate;
    std::optional<Conversion> convert;
    Dependencies dependencies;
    Place place;
    bool is_cast = false;  ///< An input column in another type.
  };

  /// `target` is null for an Extract, and for a table that is yet to be created. Throws
  /// BadExpression, and Error.
  ColumnMap(SchemaRef input, const TableRule& rule, const TargetTable* target,
            const RuleSet& rules);

  /// Under the input's name and id. Its key is what finds a row on the target.
  [[nodiscard]] const SchemaRef& schema() const { return schema_; }
  [[nodiscard]] const std::vector<Output>& outputs() const { return outputs_; }

  /// The columns that find a row: the key, or else all that can be worked out again.
  [[nodiscard]] const std::vector<ColumnIndex>& match() const { return match_; }
  [[nodiscard]] bool match_follows_from_key() const { return match_follows_from_key_; }

  /// Whether an input row is an output row as it stands.
  [[nodiscard]] bool is_identity() const { return is_identity_; }

  /// Whether the log's usual key and new row are too little.
  [[nodiscard]] bool needs_old_rows() const;

  /// The frame's row, mapped into its arena. Throws MappingError.
  [[nodiscard]] Value* map(Frame& frame) const;
  /// Likewise, with all but the match absent.
  [[nodiscard]] Value* map_match(Frame& frame) const;
  /// Likewise, one output alone.
  [[nodiscard]] Value value_of(size_t index, Frame& frame) const;

 private:
  friend class ColumnMapBuilder;

  SchemaRef input_;
  SchemaRef schema_;
  std::vector<Output> outputs_;
  std::vector<ColumnIndex> match_;
  bool match_follows_from_key_ = true;
  bool prefers_wider_key_ = false;
  bool is_identity_ = false;
};

/// Whether all of these columns are in the table's key.
[[nodiscard]] bool within_key(const TableSchema& table, const Dependencies& dependencies);

/// Whether a log may leave the column out of an update that does not change it.
[[nodiscard]] bool may_be_left_out(const Column& column);

/// The IDs of a rule's SQLEXEC clauses.
[[nodiscard]] std::vector<std::string> lookup_names(const TableRule& rule);

}  // namespace strait
