#pragma once

#include <set>

#include "base/bytes.h"
#include "connectors/postgresql/source/baseline.h"
#include "model/schema_change.h"

namespace strait::postgresql {

/// A table as the DDL triggers recorded it.
struct LoggedShape {
  Baseline baseline;
  TableDefinition definition;                ///< Of its prerequisites, it has only the enums.
  std::map<std::string, std::string> fills;  ///< What rows older than a column show in it.
};

/// One row that the triggers inserted.
struct ShapeRow {
  TableId table = 0;
  std::optional<LoggedShape> before;
  std::optional<LoggedShape> after;
  std::set<std::string> notes;

  /// It was recorded as Strait set the table up, and not for any DDL.
  [[nodiscard]] bool is_seed() const {
    return notes.contains("loaded") || notes.contains("adopted") || notes.contains("lapsed");
  }
};

/// All that a shape has.
[[nodiscard]] std::vector<ShapeQuery> logged_shape_queries(const std::string& publication);

/// From a tuple of pgoutput's. Throws MalformedBytes.
[[nodiscard]] ShapeRow read_shape_row(ByteReader& tuple);

/// Nullopt when nothing has changed that a target could tell.
[[nodiscard]] std::optional<SchemaChange> change_in(const ShapeRow& row);

/// Adds what the catalog says now that the table needs, where its shape does not tell.
void add_prerequisites(Connection& connection, TableDefinition& definition);

}  // namespace strait::postgresql
