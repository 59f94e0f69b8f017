#include "connectors/postgresql/inspect/read_point.h"

#include <algorithm>

#include "connectors/postgresql/source/lsn.h"

namespace strait::postgresql {
namespace {

/// The functions run after the snapshot is taken, and a commit is in the log before it is visible.
/// A standby shows a commit just before it counts it as replayed, but only after receiving it.
constexpr const char* kReadPoint = R"(
SELECT CASE WHEN pg_is_in_recovery() THEN greatest(pg_last_wal_replay_lsn(), pg_last_wal_receive_lsn())
            ELSE pg_current_wal_insert_lsn() END,
  current_setting('wal_block_size'), pg_size_bytes(current_setting('wal_segment_size')),
  pg_snapshot_xmax(s), (SELECT json_agg(x::text) FROM pg_snapshot_xip(s) x),
  CASE WHEN pg_is_in_recovery() THEN pg_snapshot_xmin(s) ELSE pg_snapshot_xmax(s) END
FROM pg_current_snapshot() s)";

/// When a record ends with its page, the next insert is behind the next page's header. No reader
/// of the log gets there until more is written.
Lsn end_of_last_record(Lsn insert, uint64_t page_size, uint64_t segment_size) {
  constexpr uint64_t kPageHeader = 24;
  constexpr uint64_t kSegmentHeader = 40;
  const bool in_header =
      insert % page_size <= kPageHeader || insert % segment_size <= kSegmentHeader;
  return in_header ? insert - insert % page_size : insert;
}

}  // namespace

ReadPoint current_read_point(Connection& connection) {
  const Result result = connection.query("take a snapshot", kReadPoint);
  const ResultRow row = result.front();
  ReadPoint point{
      to_position(end_of_last_record(parse_lsn(row.text(0)), static_cast<uint64_t>(row.integer(1)),
                                     static_cast<uint64_t>(row.integer(2))))};
  point.id_mask = UINT32_MAX;
  point.first_unseen = row.integer(3);
  point.first_unknown = row.integer(5);
  for (const std::string& id : row.strings(4))
    point.running.push_back(std::stoull(id) & point.id_mask);
  std::ranges::sort(point.running);
  return point;
}

}  // namespace strait::postgresql
