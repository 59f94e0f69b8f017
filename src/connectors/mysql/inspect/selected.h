#pragma once

#include "connectors/mysql/catalog.h"
#include "engine/inspector.h"

namespace strait::mysql {

/// The SQL for one Selection.
class Selected {
 public:
  /// `declared` are the table's columns.
  Selected(const Selection& rows, std::vector<DeclaredColumn> declared);

  /// The selection's, in its order.
  [[nodiscard]] const std::vector<DeclaredColumn>& columns() const { return columns_; }

  /// Any column of the table. Throws when there is none.
  [[nodiscard]] const DeclaredColumn& column(const std::string& name) const;

  /// From FROM on.
  [[nodiscard]] std::string from_where(std::string_view condition) const;

  /// The condition for Inspector::look_up.
  [[nodiscard]] std::string among(std::span<const Value> keys) const;

  /// As Inspector::render.
  [[nodiscard]] std::string render(const RowFix& fix) const;

 private:
  [[nodiscard]] std::string literal(size_t index, Value value) const;
  [[nodiscard]] std::string render_insert(Row row) const;
  [[nodiscard]] std::string assignments(Row row) const;

  const Selection& rows_;
  std::vector<DeclaredColumn> declared_;
  std::vector<DeclaredColumn> columns_;
};

}  // namespace strait::mysql
