#pragma once

#include "connectors/mysql/source/table_facts.h"

namespace strait::mysql {

/// What a table is like after a statement, and the change that took it there.
struct Interpretation {
  TableFacts facts;
  SchemaChange change;
};

/// Nullopt when only the server can tell. `before` must be exact.
[[nodiscard]] std::optional<Interpretation> interpret_alter(const TableFacts& before,
                                                            std::span<const TableStep> steps,
                                                            Flavor flavor);

/// Likewise. `empty` has the table's name, its dialect and its database's collation.
[[nodiscard]] std::optional<Interpretation> interpret_create(TableDefinition empty,
                                                             std::span<const TableStep> steps,
                                                             Flavor flavor);

}  // namespace strait::mysql
