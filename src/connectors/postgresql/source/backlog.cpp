#include "connectors/postgresql/source/backlog.h"

#include <fmt/core.h>

#include <utility>

#include "base/bytes.h"

namespace strait::postgresql {
namespace {

constexpr std::string_view kAction = "read the log";

/// In bytes of log. The server holds a whole stretch in a temporary file before it sends any,
/// so apply can overlap with decoding only if there are several, and starts sooner if the first are
/// short.
constexpr uint64_t kSmallestBacklog = uint64_t{16} << 20;
constexpr uint64_t kFirstStretch = uint64_t{8} << 20;
constexpr uint64_t kStretch = uint64_t{32} << 20;
constexpr uint64_t kLongestRereading = uint64_t{1} << 30;

/// From here on, a message for each row costs less than the row's trip through that file.
constexpr uint64_t kLargeRow = 1024;

constexpr size_t kCopyHeaderSize = 19;
constexpr uint16_t kCopyTrailer = 0xffff;

}  // namespace

std::optional<Lsn> StretchPlanner::choose_end(const SlotState& slot, Lsn resume) const {
  if (has_given_up_) return std::nullopt;
  // Each call reads the log again from the restart position, so a stretch must outweigh that well.
  const uint64_t reread = resume - slot.restart;
  const uint64_t backlog = slot.log_end - resume;
  const uint64_t unread = slot.log_end - std::max(resume, read_to_);
  if (unread < std::max(kSmallestBacklog, reread / 4) || reread > kLongestRereading) {
    return std::nullopt;
  }
  if (reads_far_) return resume + std::min(backlog, kLongestRereading);
  const uint64_t stretch =
      std::max(std::clamp(2 * (resume - start_), kFirstStretch, kStretch), 2 * reread);
  return backlog < stretch * 3 / 2 ? slot.log_end : resume + stretch;
}

void StretchPlanner::note(const StretchTally& stretch, bool is_cut_short) {
  read_to_ = stretch.end;
  has_given_up_ |= (reads_far_ && is_cut_short) || stretch.row_bytes > stretch.rows * kLargeRow;
  // Short steps through one large transaction give apply nothing to do, and each has the server
  // read all of it again and spill it to disk.
  reads_far_ = is_cut_short || !stretch.has_commits;
}

BacklogReader::BacklogReader(Connection& connection, const std::string& name, Lsn end)
    : connection_(connection), tally_{end} {
  connection.start_copy_out(kAction, fmt::format(R"(
    COPY (SELECT (pg_logical_slot_peek_binary_changes('{0}', '{1}', NULL, 'proto_version', '2',
                    'streaming', 'on', 'messages', 'on', 'publication_names', '{0}')).data)
    TO STDOUT (FORMAT binary))",
                                                 name, to_position(end)));
}

std::optional<std::string_view> BacklogReader::next() {
  while (const auto message = connection_.read_copy(kAction)) {
    ByteReader row(*message);
    if (!std::exchange(started_, true)) row.bytes(kCopyHeaderSize);
    if (row.big_endian<uint16_t>() == kCopyTrailer) continue;
    const std::string_view data = row.bytes(row.big_endian<uint32_t>());
    if (data.starts_with('I') || data.starts_with('U') || data.starts_with('D')) {
      ++tally_.rows;
      tally_.row_bytes += data.size();
    }
    tally_.has_commits |= data.starts_with('C') || data.starts_with('c');
    return data;
  }
  return std::nullopt;
}

}  // namespace strait::postgresql
