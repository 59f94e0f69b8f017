#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/schema.h"

/// How a Mark gets into the binary log, and out of it. A transaction inserts and deletes a row that
/// holds it. DDL has it in a comment, but DROP TABLE, whose comments the server leaves out, has it
/// in the names of further tables that do not exist.
namespace strait::mysql {

inline constexpr const char* kMarkTable = "_strait_tables";

/// Of the same columns. A repair must lock the table that it writes its mark to.
inline constexpr const char* kRepairMarkTable = "_strait_repairs";

[[nodiscard]] std::string insert_mark(const char* table, std::string_view mark);
[[nodiscard]] std::string delete_mark(const char* table);

/// The mark in the images of an insert into one of those tables, if that is what they hold.
[[nodiscard]] std::optional<std::string_view> mark_in_row(std::string_view images);

/// An empty mark leaves the statement as it is.
[[nodiscard]] std::string marked_ddl(std::string_view sql, std::string_view mark);
[[nodiscard]] std::string marked_drop(const TableName& table, std::string_view mark);

/// Empty when it has none.
[[nodiscard]] std::string mark_in_ddl(std::string_view sql);

}  // namespace strait::mysql
