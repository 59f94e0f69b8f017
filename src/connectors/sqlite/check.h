#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/sqlite/database.h"
#include "engine/target.h"

namespace strait::sqlite {

/// Why this user cannot create or write the database at `path`. Does not open it.
[[nodiscard]] std::optional<Finding> check_path(const std::string& path);

/// `database` is null when the file does not exist yet.
[[nodiscard]] std::vector<Finding> check_tables(Database* database,
                                                std::span<const TablePlan> plans);

}  // namespace strait::sqlite
