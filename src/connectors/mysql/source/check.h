#pragma once

#include "connectors/mysql/catalog.h"
#include "engine/finding.h"

namespace strait::mysql {

[[nodiscard]] std::vector<Finding> check_source(Connection& connection,
                                                std::span<const TableName> tables);

[[nodiscard]] std::optional<std::string> why_not_capturable(const DeclaredTable& table);

}  // namespace strait::mysql
