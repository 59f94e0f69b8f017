#include "connectors/mysql/binlog/event.h"

#include <zlib.h>

#include "connectors/mysql/binlog/wire.h"

namespace strait::mysql {
namespace {

constexpr size_t kChecksumSize = 4;
constexpr size_t kTypeOffset = 4;
constexpr size_t kFlagsOffset = 17;

bool checksum_holds(std::string_view bytes) {
  if (bytes.size() < kEventHeaderSize + kChecksumSize) return false;
  const size_t size = bytes.size() - kChecksumSize;
  ByteReader stored(bytes.substr(size));
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), size) ==
         read_little(stored, kChecksumSize);
}

void require_checksum(std::string_view bytes) {
  if (!checksum_holds(bytes)) throw MalformedBytes("an event does not match its checksum");
}

}  // namespace

Event parse_event(std::string_view bytes, size_t trailer) {
  ByteReader fields(bytes);
  Event event;
  event.time = read_little(fields, 4);
  event.type = static_cast<EventType>(fields.byte());
  event.server = read_little(fields, 4);
  if (read_little(fields, 4) != bytes.size() || bytes.size() < kEventHeaderSize + trailer) {
    throw MalformedBytes("an event is not of the size that it states");
  }
  event.end_offset = read_little(fields, 4);
  event.flags = read_little(fields, 2);
  event.body = fields.bytes(fields.rest().size() - trailer);
  return event;
}

Event EventVerifier::open(std::string_view bytes) {
  if (bytes.size() < kEventHeaderSize) throw MalformedBytes("an event is shorter than its header");
  const auto type = static_cast<EventType>(bytes[kTypeOffset]);
  if (type == EventType::format_description) return open_format_description(bytes);
  // A rotation that the sender makes up comes before the format of the file that it names.
  if (type == EventType::rotate && (bytes[kFlagsOffset] & Event::kArtificial) != 0) {
    return parse_event(bytes, checksum_holds(bytes) ? kChecksumSize : 0);
  }
  if (!checksummed_) return parse_event(bytes);
  require_checksum(bytes);
  return parse_event(bytes, kChecksumSize);
}

Event EventVerifier::open_format_description(std::string_view bytes) {
  constexpr size_t kVersionAndTimeSize = 54;
  constexpr char kFileInUse = 1;
  const Event event = parse_event(bytes, kChecksumSize);
  ByteReader fields(event.body);
  const uint64_t version = read_little(fields, 2);
  fields.bytes(kVersionAndTimeSize);
  const uint8_t header_size = fields.byte();
  const std::string_view sizes = fields.rest();
  const auto has_size = [&](EventType type, char size) {
    return sizes.size() > static_cast<size_t>(type) && sizes[static_cast<size_t>(type) - 1] == size;
  };
  if (version != 4 || header_size != kEventHeaderSize || !has_size(EventType::query, 13) ||
      !has_size(EventType::table_map, 8) || !has_size(EventType::write_rows, 10)) {
    throw MalformedBytes("a file is in a format that this release does not know");
  }
  if (sizes.back() != 0 && sizes.back() != 1) {
    throw MalformedBytes("a file has checksums of an unknown kind");
  }
  checksummed_ = sizes.back() == 1;
  if (checksummed_) {
    std::string closed(bytes);
    closed[kFlagsOffset] &= ~kFileInUse;
    require_checksum(closed);
  }
  return event;
}

}  // namespace strait::mysql
