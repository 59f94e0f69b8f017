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

constexpr size_t kCopyHeaderSize = 19;
constexpr uint16_t kCopyTrailer = 0xffff;

}  // namespace

std::optional<Lsn> BacklogReader::choose_end(const SlotState& slot, Lsn resume, uint64_t read) {
  // Each call reads the log again from the restart position, so a stretch must outweigh that.
  const uint64_t reread = resume - slot.restart;
  const uint64_t backlog = slot.log_end - resume;
  if (backlog < std::max(kSmallestBacklog, reread / 4) || reread > kLongestRereading) {
    return std::nullopt;
  }
  const uint64_t stretch = std::max(std::clamp(2 * read, kFirstStretch, kStretch), reread);
  return backlog < stretch * 3 / 2 ? slot.log_end : resume + stretch;
}

BacklogReader::BacklogReader(Connection& connection, const std::string& name, Lsn end)
    : connection_(connection), end_(end) {
  connection.query(kAction, fmt::format(R"(
    COPY (SELECT (pg_logical_slot_peek_binary_changes('{0}', '{1}', NULL, 'proto_version', '2',
                    'streaming', 'on', 'messages', 'on', 'publication_names', '{0}')).data)
    TO STDOUT (FORMAT binary))",
                                        name, to_position(end)));
}

std::optional<std::string_view> BacklogReader::next() {
  while (const auto message = connection_.read_copy(kAction)) {
    ByteReader row(*message);
    if (!std::exchange(started_, true)) row.bytes(kCopyHeaderSize);
    if (row.big_endian<uint16_t>() != kCopyTrailer) return row.bytes(row.big_endian<uint32_t>());
  }
  return std::nullopt;
}

}  // namespace strait::postgresql
