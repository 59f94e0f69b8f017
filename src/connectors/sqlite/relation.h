#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/sqlite/catalog.h"
#include "engine/inspector.h"

namespace strait::sqlite {

/// Anything that can be selected from.
struct Relation {
  StoredTable stored;
  std::string kind;  ///< As object_kind gives it.

  /// Throws when there is no such column.
  [[nodiscard]] size_t column_index(const std::string& name) const;
};

[[nodiscard]] std::vector<ListedTable> list_relations(Database& database);

/// Throws when there is none of this name.
[[nodiscard]] Relation read_relation(Database& database, const TableName& name);

[[nodiscard]] InspectedTable inspect_relation(Database& database, const Relation& relation);

}  // namespace strait::sqlite
