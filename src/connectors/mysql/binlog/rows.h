#pragma once

#include "connectors/mysql/binlog/event.h"
#include "model/chunk.h"

/// The events that carry rows. Each parser throws MalformedBytes.
namespace strait::mysql {

[[nodiscard]] bool is_rows_event(EventType type);

struct RowsHeader {
  uint64_t table = 0;  ///< As MappedName::number.
  bool ends_statement = false;
  bool checked_foreign_keys = true;

  /// The event is there only to end a statement.
  [[nodiscard]] bool is_placeholder() const { return table == 0xFFFFFF || table == 0xFFFFFFFFFFFF; }
};

[[nodiscard]] RowsHeader parse_rows_header(const Event& event);

struct RowsEvent {
  RowsHeader header;
  RecordKind kind = RecordKind::insert;
  bool has_json_changes = false;  ///< A new row may hold changes in place of a JSON document.
  size_t columns = 0;
  std::string_view in_before;  ///< A bit for each column; empty for an insert.
  std::string_view in_after;   ///< Likewise; empty for a delete.
  std::string_view images;
};

/// The views point into the event or `scratch`.
[[nodiscard]] RowsEvent parse_rows(const Event& event, std::string& scratch);

}  // namespace strait::mysql
