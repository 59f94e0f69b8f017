#include "shell/record_display.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include "model/schema_change.h"

namespace strait::shell {
namespace {

std::string shown(std::string_view bytes, const Display& display) {
  return fmt::format("'{}'{}",
                     absl::Utf8SafeCHexEscape(std::string(bytes.substr(0, display.longest_value))),
                     bytes.size() > display.longest_value ? "..." : "");
}

std::string image_text(const char* title, std::string_view image, const TableSchema& table,
                       const Display& display) {
  if (image.empty()) return {};
  std::vector<Value> row(table.columns.size());
  decode_row(image, row);
  std::string text = fmt::format("{} Image:\n", title);
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i].is_absent()) continue;
    text += fmt::format("Column {:5} (x{:04x}), Len {:5}  {}", i, i, row[i].bytes().size(),
                        table.columns[i].name);
    if (display.values)
      text += " = " + (row[i].is_null() ? "NULL" : shown(row[i].bytes(), display));
    text += '\n';
  }
  return text;
}

}  // namespace

std::pair<const char*, int> record_type(RecordKind kind) {
  switch (kind) {
    case RecordKind::insert: return {"Insert", 5};
    case RecordKind::update: return {"FieldComp", 15};
    case RecordKind::remove: return {"Delete", 3};
    case RecordKind::truncate: return {"GGSPurgedata", 100};
    case RecordKind::ddl: return {"DDLOP", 160};
    default: return {"Metadata", 170};
  }
}

std::string to_text(const DumpedRecord& dumped, const Display& display) {
  const Record& record = dumped.record;
  const auto [type, number] = record_type(record.kind);
  const std::string time =
      fmt::format("{}.{:03}.{:03}", format_local_time(dumped.time, "%Y/%m/%d %H:%M:%S"),
                  dumped.time / 1000 % 1000, dumped.time % 1000);
  std::string text = "\n";
  if (display.header) {
    const char side = record.kind == RecordKind::remove ? 'B' : 'A';
    const int place = dumped.is_first ? (dumped.is_last ? 3 : 0) : dumped.is_last ? 2 : 1;
    text += fmt::format(
        "{0:_<67}\nBeforeAfter:     {1}  (x{2:02x})\nRecLength  : {3:5}  (x{3:04x})   IO Time    : "
        "{4}\n"
        "IOType     : {5:5}  (x{5:02x})     TransInd   :     .  (x{6:02x})\nAuditRBA   : {7:10}    "
        "   AuditPos   : {8}\n\n",
        "", side, int{side}, dumped.length, time, number, place, dumped.transaction_id, dumped.csn);
  }
  text +=
      fmt::format("{} {:<20} Len {:5} RBA {}\nName: {}  (TDR Index: {})\n", time, type,
                  dumped.length, dumped.offset, dumped.table->name.display(),
                  (record.kind == RecordKind::truncate ? record.slots.front() : record.slot) + 1);
  const bool has_rows = record.kind == RecordKind::insert || record.kind == RecordKind::update ||
                        record.kind == RecordKind::remove;
  if (record.kind == RecordKind::diverge) text += fmt::format("{}\n", record.text);
  if (record.kind == RecordKind::ddl) text += parse_change(record.text).summary() + '\n';
  if (has_rows && display.columns)
    text += image_text("Before", record.before, *dumped.table, display) +
            image_text("After ", record.after, *dumped.table, display);
  for (ByteReader tokens(has_rows && display.user_tokens ? record.tokens : ""); !tokens.empty();) {
    const std::string_view name = tokens.sized();
    text += fmt::format("User token {:<20}: {}\n", name, shown(tokens.sized(), display));
  }
  if (display.own_tokens)
    text +=
        fmt::format("GGS tokens:\nLOGCSN : {}\nTRANID : {}\n", dumped.csn, dumped.transaction_id);
  return text;
}

}  // namespace strait::shell
