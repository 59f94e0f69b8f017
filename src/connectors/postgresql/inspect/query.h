#pragma once

#include <string>
#include <vector>

#include "connectors/postgresql/inspect/catalog.h"

namespace strait::postgresql {

/// Builds and runs the statements that read one Selection. In them the rows are `t`, with the
/// columns `c0`, `c1` and so on; only the user's predicate sees the table by its own names.
///
/// The caller provides the transaction, and keeps all three arguments alive.
class RowQuery {
 public:
  using Terms = std::vector<std::string>;

  RowQuery(Connection& connection, const KnownTable& table, const Selection& rows);

  [[nodiscard]] Connection& connection() const { return connection_; }
  [[nodiscard]] const KnownTable& table() const { return table_; }
  [[nodiscard]] const std::string& action() const { return action_; }
  [[nodiscard]] size_t size() const { return rows_.columns.size(); }
  [[nodiscard]] size_t key_size() const { return rows_.key_size; }
  [[nodiscard]] const StoredColumn& column(size_t place) const { return *columns_[place]; }
  [[nodiscard]] static std::string name(size_t place) { return "c" + std::to_string(place); }

  /// Makes a further column available to conditions, and returns its place.
  size_t add_column(const std::string& name);

  /// `FROM ... WHERE ...`. `sampling` is a TABLESAMPLE clause.
  [[nodiscard]] std::string from(const Terms& conditions, std::string_view sampling = {},
                                 bool with_version = false) const;

  /// The conditions for a range's bounds.
  [[nodiscard]] Terms within(const KeyRange& range) const;

  void scan(const Terms& conditions, bool with_versions, const Inspector::RowSink& sink) const;

  [[nodiscard]] std::vector<std::string> split(size_t ranges) const;
  [[nodiscard]] std::optional<std::string> maximum(size_t place) const;

 private:
  [[nodiscard]] std::vector<std::string> values_of(size_t place, const std::string& sql) const;

  Connection& connection_;
  const KnownTable& table_;
  const Selection& rows_;
  std::string action_;
  std::vector<const StoredColumn*> columns_;
};

}  // namespace strait::postgresql
