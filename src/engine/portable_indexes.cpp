#include "engine/portable_indexes.h"

#include <algorithm>

namespace strait {

std::vector<IndexDefinition> portable_indexes(const TableDefinition& definition) {
  std::vector<IndexDefinition> indexes = definition.indexes;
  std::erase_if(indexes, [](const IndexDefinition& index) { return index.columns.empty(); });

  IndexDefinition key{.name = "strait_key", .kind = IndexDefinition::Kind::unique};
  for (const ColumnIndex column : definition.schema.key) {
    key.columns.push_back(definition.schema.columns[column].name);
  }
  const auto enforces_key = [&](const IndexDefinition& index) {
    return index.kind != IndexDefinition::Kind::plain &&
           std::ranges::is_permutation(index.columns, key.columns);
  };
  if (!key.columns.empty() && std::ranges::none_of(indexes, enforces_key)) indexes.push_back(key);
  return indexes;
}

}  // namespace strait
