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

/// The log has the low 32 bits of a transaction's id, which compare on a circle.
bool precedes(uint32_t id, uint32_t other) { return static_cast<int32_t>(id - other) < 0; }

}  // namespace

ReadPoint current_read_point(Connection& connection) {
  const Result result = connection.query("take a snapshot", kReadPoint);
  const ResultRow row = result.front();
  ReadPoint point{
      to_position(end_of_last_record(parse_lsn(row.text(0)), static_cast<uint64_t>(row.integer(1)),
                                     static_cast<uint64_t>(row.integer(2))))};
  std::vector<uint32_t> running;
  for (const std::string& id : row.strings(4)) {
    running.push_back(static_cast<uint32_t>(std::stoull(id)));
  }
  std::ranges::sort(running);
  point.saw = [first_unseen = static_cast<uint32_t>(row.integer(3)),
               first_unknown = static_cast<uint32_t>(row.integer(5)),
               running = std::move(running)](uint64_t transaction_id) {
    const auto id = static_cast<uint32_t>(transaction_id);
    if (!precedes(id, first_unseen)) return ReadPoint::Seen::no;
    if (precedes(id, first_unknown)) {
      return std::ranges::binary_search(running, id) ? ReadPoint::Seen::no : ReadPoint::Seen::yes;
    }
    throw Error("cannot tell which transactions a read of the source saw",
                "the source is a standby, which does not list those in progress",
                "give the primary as the source, or leave out --home");
  };
  return point;
}

}  // namespace strait::postgresql
