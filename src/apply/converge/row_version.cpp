#include "apply/converge/row_version.h"

#include "base/bytes.h"

namespace strait {
namespace {

constexpr uint8_t kDeletedFlag = 1;
constexpr uint8_t kParkedFlag = 2;

void append_rank(std::string& out, const Rank& rank) {
  append_varint(out, rank.epoch);
  append_varint(out, rank.stamp);
  append_sized(out, rank.node);
}

Rank read_rank(ByteReader& in) {
  return {static_cast<UnixMicros>(in.varint()), static_cast<UnixMicros>(in.varint()),
          std::string(in.sized())};
}

}  // namespace

std::string encode_version(const RowVersion& version) {
  std::string out(1, static_cast<char>((version.is_deleted ? kDeletedFlag : 0) |
                                       (version.parked ? kParkedFlag : 0)));
  append_rank(out, version.head);
  append_rank(out, version.born);
  append_varint(out, version.owed.size());
  for (const auto& [column, amount] : version.owed) {
    append_sized(out, column);
    append_sized(out, amount);
  }
  append_varint(out, version.nulls.size());
  for (const std::string& column : version.nulls) append_sized(out, column);
  if (const auto& parked = version.parked) {
    append_varint(out, parked->conflict);
    for (const std::string* text :
         {&parked->table.schema, &parked->table.name, &parked->schema, &parked->image})
      append_sized(out, *text);
  }
  return out;
}

RowVersion decode_version(std::string_view bytes) {
  ByteReader in(bytes);
  const auto text = [&] { return std::string(in.sized()); };
  const uint8_t flags = in.byte();
  RowVersion version{
      .head = read_rank(in), .is_deleted = (flags & kDeletedFlag) != 0, .born = read_rank(in)};
  for (uint64_t left = in.varint(); left > 0; --left) {
    const std::string column = text();
    version.owed[column] = text();
  }
  for (uint64_t left = in.varint(); left > 0; --left) version.nulls.insert(text());
  if ((flags & kParkedFlag) != 0)
    version.parked = {static_cast<int64_t>(in.varint()), TableName{text(), text()}, text(), text()};
  return version;
}

}  // namespace strait
