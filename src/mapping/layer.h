#pragma once

#include "engine/target.h"

namespace strait {

/// What a MAP statement keeps of its table. All but the copy only ever gain rows.
enum class Layer : uint8_t { copy, history, journal };

/// The name of the layer's table beside that copy.
[[nodiscard]] TableName layer_table(Layer layer, TableName copy, const SqlSpelling& spelling);

/// The columns that the layer has after the source's.
[[nodiscard]] std::vector<Column> layer_columns(Layer layer, const SqlSpelling& spelling);

/// The source's columns, none of them required and with no key, and then the layer's own.
[[nodiscard]] TableSchema layer_schema(Layer layer, TableSchema source,
                                       const SqlSpelling& spelling);

// Types for Strait's own columns, which every target can create.
[[nodiscard]] ColumnType number_type();
[[nodiscard]] ColumnType moment_type();
[[nodiscard]] ColumnType text_type(std::optional<int> length = {});

inline constexpr const char* kJournalPrefix = "J$";
inline constexpr const char* kDefaultJournalSet = "main";

}  // namespace strait
