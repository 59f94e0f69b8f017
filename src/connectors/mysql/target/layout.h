#pragma once

#include "connectors/mysql/types.h"
#include "engine/target.h"

namespace strait::mysql {

/// The table that is created for a source table. Between servers of one kind it is the source's
/// own.
struct Layout {
  struct Index {
    std::string name;
    std::string sql;
    bool precedes_rows = false;
  };

  std::vector<ColumnType> types;  ///< For each column of the schema.
  std::vector<NativeColumn> columns;
  std::vector<std::string> checks;
  std::vector<Index> indexes;
  std::string options;

  std::vector<std::string> weakened_indexes;  ///< Unique on the source, but too long for that here.
};

[[nodiscard]] Layout lay_out(const TableDefinition& definition, const Connection& connection);

/// A column's declaration, changed if need be to take NULL or not.
[[nodiscard]] std::string with_nullability(std::string declaration, bool nullable);

/// Within the 64 characters of a name, and still different from others.
[[nodiscard]] std::string within_name_limit(const std::string& name);

}  // namespace strait::mysql
