#pragma once

#include "connectors/mysql/types.h"
#include "engine/target_table.h"

namespace strait::mysql {

/// The type that a column of another engine gets, before the limits of rows and keys are applied.
[[nodiscard]] DeclaredType translated_type(const ColumnType& source, Flavor flavor);

[[nodiscard]] Fit fit(const ColumnType& source, const ColumnType& target, Flavor flavor);

}  // namespace strait::mysql
