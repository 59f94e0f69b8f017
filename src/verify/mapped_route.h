#pragma once

#include "mapping/row_mapper.h"
#include "verify/mapped_table.h"
#include "verify/routing.h"

namespace strait {

/// One route, compiled for its tables as they are now: reads the source's rows as the initial load
/// would write them. It runs no lookup and fires no event. Immutable.
class MappedRoute {
 public:
  /// What a value is worked out from.
  struct Origin {
    std::set<ColumnIndex> source_columns;
    std::set<ColumnIndex> captured_columns;  ///< Of the Extract's output.
    bool reads_tokens = false;
    std::string unreproducible;  ///< As in Dependencies, through both statements.

    void add(const Origin& other);
  };

  struct Output {
    InspectedColumn column;  ///< Under the target's name. Only a copy has an `index_order`.
    std::optional<ColumnIndex> copy_of;  ///< The source's column, if it arrives as it is.
    Origin origin;
  };

  /// Throws Error for a statement that does not suit the tables, and for a filter that the
  /// source's rows alone do not decide.
  MappedRoute(const TableRoute& route, const InspectedTable& source, const TargetTable& target);

  [[nodiscard]] const std::vector<Output>& outputs() const { return outputs_; }
  [[nodiscard]] std::vector<std::string> key() const;
  [[nodiscard]] const SchemaRef& input() const { return capture_.input(); }

  /// Null unless the route gives that column and it can be worked out again.
  [[nodiscard]] const Output* find(const std::string& name) const;

  /// Whether the target gets each row whole and as it is.
  [[nodiscard]] bool changes_nothing() const;

  // As Inspector's, for a selection of outputs and a predicate on the source's own columns. A
  // column that find() lacks is absent. A value that cannot be mapped starts with kUnmappable;
  // where no key would tell which row that is, they throw MappingError.

  [[nodiscard]] std::vector<std::string> split(Inspector& source, const Selection& rows,
                                               size_t ranges) const;

  /// `filtered_out` may be empty.
  void scan(Inspector& source, const Selection& rows, const KeyRange& range, bool with_versions,
            const Inspector::RowSink& sink, const std::function<void()>& filtered_out) const;

  /// Needs a copy among the key's columns.
  void look_up(Inspector& source, const Selection& rows, std::span<const Value> keys,
               const Inspector::RowSink& sink) const;

  // As MappedTable's.
  [[nodiscard]] const TableSchema* logged_schema() const;
  [[nodiscard]] ImageMapper image_mapper(const Selection& rows, bool for_old_rows) const;

 private:
  class Reader;

  [[nodiscard]] Origin trace_token(const std::string& name) const;
  [[nodiscard]] Origin trace(const Dependencies& reads) const;
  [[nodiscard]] Origin trace(Expr expr) const;
  void trace_filters();
  void add_outputs(const InspectedTable& source, const TargetTable& target);

  TableName table_;
  RowMapper capture_;
  RowMapper apply_;
  Origin filtered_by_;
  std::vector<Output> outputs_;
};

}  // namespace strait
