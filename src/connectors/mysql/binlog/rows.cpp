#include "connectors/mysql/binlog/rows.h"

#include <algorithm>
#include <array>

#include "connectors/mysql/binlog/compression.h"
#include "connectors/mysql/binlog/wire.h"

namespace strait::mysql {
namespace {

struct Layout {
  EventType type;
  RecordKind kind;
  bool has_extras;
  bool compressed;
};

using enum EventType;

constexpr auto kLayouts = std::to_array<Layout>({
    {write_rows_v1, RecordKind::insert, false, false},
    {update_rows_v1, RecordKind::update, false, false},
    {delete_rows_v1, RecordKind::remove, false, false},
    {write_rows, RecordKind::insert, true, false},
    {update_rows, RecordKind::update, true, false},
    {delete_rows, RecordKind::remove, true, false},
    {partial_update_rows, RecordKind::update, true, false},
    {compressed_write_rows_v1, RecordKind::insert, false, true},
    {compressed_update_rows_v1, RecordKind::update, false, true},
    {compressed_delete_rows_v1, RecordKind::remove, false, true},
    {compressed_write_rows, RecordKind::insert, true, true},
    {compressed_update_rows, RecordKind::update, true, true},
    {compressed_delete_rows, RecordKind::remove, true, true},
});

RowsHeader read_header(ByteReader& fields) {
  constexpr uint64_t kEndsStatement = 1;
  constexpr uint64_t kNoForeignKeyChecks = 2;
  const uint64_t table = read_little(fields, 6);
  const uint64_t flags = read_little(fields, 2);
  return {table, (flags & kEndsStatement) != 0, (flags & kNoForeignKeyChecks) == 0};
}

}  // namespace

bool is_rows_event(EventType type) {
  return std::ranges::find(kLayouts, type, &Layout::type) != kLayouts.end();
}

RowsHeader parse_rows_header(const Event& event) {
  ByteReader fields(event.body);
  return read_header(fields);
}

RowsEvent parse_rows(const Event& event, std::string& scratch) {
  const Layout& layout = *std::ranges::find(kLayouts, event.type, &Layout::type);
  ByteReader fields(event.body);
  RowsEvent rows{read_header(fields), layout.kind, event.type == partial_update_rows};
  if (layout.has_extras) fields.bytes(read_little(fields, 2) - 2);
  rows.columns = read_packed(fields);
  if (rows.columns > UINT16_MAX) throw MalformedBytes("rows have too many columns");
  if (rows.kind != RecordKind::insert) rows.in_before = fields.bytes(bitmap_size(rows.columns));
  if (rows.kind != RecordKind::remove) rows.in_after = fields.bytes(bitmap_size(rows.columns));
  rows.images = layout.compressed ? inflate_event(fields.rest(), scratch) : fields.rest();
  return rows;
}

}  // namespace strait::mysql
