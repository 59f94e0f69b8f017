#pragma once

#include "engine/registry.h"
#include "manager/home.h"
#include "mapping/table_filter.h"

namespace strait {

struct WarehouseRequest {
  DatabaseUrl source;
  DatabaseUrl target;
  TableFilter tables;
  std::string name = "wh";  ///< Starts the names of its groups and files.
  std::string journal_set;
};

struct WarehouseReport {
  size_t tables = 0;
  std::vector<std::string> files;
};

/// Creates what the target lacks of a copy, a history and a journal of each table, and writes the
/// files for an Extract and a Replicat that feed them. Starts nothing, and overwrites no file.
WarehouseReport generate_warehouse(const Registry& registry, const Home& home,
                                   const WarehouseRequest& request, const std::stop_token& stop);

}  // namespace strait
