#pragma once

#include <map>
#include <memory>

#include "connectors/postgresql/target/row_sql.h"
#include "connectors/postgresql/target/session.h"

namespace strait::postgresql {

/// Writes a few rows with a statement each, more as arrays, and many inserts with COPY.
class Writer final : public TableWriter {
 public:
  Writer(Session& session, const TableBinding& binding);

  void write(const RowSet& set) override;
  void find(const RowSearch& search, const std::function<void(Row)>& sink) override;
  void lock(std::span<const RowChange> rows, std::span<const ColumnIndex> wanted,
            const std::function<void(Row)>& sink) override;

 private:
  using Rows = std::span<const RowChange>;

  /// Where one parameter of a statement comes from.
  struct Input {
    ColumnIndex column = 0;
    bool written = false;

    [[nodiscard]] const Value& in(const RowChange& row) const {
      return (written ? row.after : row.before)[column];
    }
  };

  void choose_shape(const RowSet& set);
  void send_row(const RowChange& row);
  void send_arrays(Rows rows);
  [[nodiscard]] std::vector<std::string> to_arrays(Rows rows) const;
  void send(size_t row_count);
  void copy(const RowSet& set);
  [[nodiscard]] size_t rows_in_one_statement(Rows rows) const;
  [[nodiscard]] static const Value& checked(const Input& input, const RowChange& row);
  void append_wire(std::string& out, ColumnIndex column, std::string_view value) const;
  [[nodiscard]] const StatementRef& statement();
  void note_growth(size_t inserted);

  Session& session_;
  std::shared_ptr<const BoundTable> table_;  ///< Shared with statements that outlive the writer.
  std::map<RowShape, StatementRef> statements_;
  size_t inserted_ = 0;
  size_t inserted_when_planned_ = 0;

  // Of the set being written.
  RowShape shape_;
  std::vector<Input> inputs_;
  std::vector<Session::Parameter> parameters_;
  std::string integers_;
};

}  // namespace strait::postgresql
