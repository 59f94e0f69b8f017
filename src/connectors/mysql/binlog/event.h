#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace strait::mysql {

enum class EventType : uint8_t {
  query = 2,
  stop = 3,
  rotate = 4,
  integer_variable = 5,
  append_block = 9,
  delete_file = 11,
  random_seed = 13,
  user_variable = 14,
  format_description = 15,
  commit = 16,
  begin_load = 17,
  execute_load = 18,
  table_map = 19,
  write_rows_v1 = 23,
  update_rows_v1 = 24,
  delete_rows_v1 = 25,
  incident = 26,
  heartbeat = 27,
  ignorable = 28,
  rows_query = 29,
  write_rows = 30,
  update_rows = 31,
  delete_rows = 32,
  gtid = 33,
  anonymous_gtid = 34,
  previous_gtids = 35,
  transaction_context = 36,
  view_change = 37,
  xa_prepare = 38,
  partial_update_rows = 39,
  transaction_payload = 40,
  heartbeat_v2 = 41,
  tagged_gtid = 42,

  // MariaDB's own.
  annotate_rows = 160,
  checkpoint = 161,
  domain_gtid = 162,
  gtid_list = 163,
  start_encryption = 164,
  compressed_query = 165,
  compressed_write_rows_v1 = 166,
  compressed_update_rows_v1 = 167,
  compressed_delete_rows_v1 = 168,
  compressed_write_rows = 169,
  compressed_update_rows = 170,
  compressed_delete_rows = 171,
};

inline constexpr size_t kEventHeaderSize = 19;

/// Neither server sends a larger event, and nothing is unpacked beyond it.
inline constexpr size_t kLargestEvent = (size_t{1} << 30) + (1 << 20);

struct Event {
  static constexpr uint16_t kUsesTemporaryTable = 0x04;
  static constexpr uint16_t kArtificial = 0x20;
  static constexpr uint16_t kIgnorable = 0x80;

  EventType type{};
  uint16_t flags = 0;
  uint32_t time = 0;  ///< Seconds since 1970.
  uint32_t server = 0;
  uint32_t end_offset = 0;  ///< Its low 32 bits; 0 where the server does not tell.
  std::string_view body;    ///< Not owned.
};

/// A well-formed event whose effect on one table cannot be reproduced. The text says why.
struct Unfollowable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `bytes` are one whole event, of which the last `trailer` are no part of the body. Throws
/// MalformedBytes.
[[nodiscard]] Event parse_event(std::string_view bytes, size_t trailer = 0);

/// Verifies events as they come from a server, following each file's format description.
class EventVerifier {
 public:
  /// Throws MalformedBytes.
  [[nodiscard]] Event open(std::string_view bytes);

 private:
  Event open_format_description(std::string_view bytes);

  bool checksummed_ = true;
};

}  // namespace strait::mysql
