#include "trail/format.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "base/crypto.h"

namespace strait::trail {
namespace {

constexpr std::string_view kFileMagic = "STRAITTR";
constexpr size_t kMagicSize = 8;
constexpr size_t kChecksumSize = 8;
constexpr size_t kCheckedHeaderSize = kBlockHeaderSize - sizeof(uint32_t);

uint64_t hash(std::string_view bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string block_context(uint64_t block_offset, const BlockHeader& header) {
  std::string context{static_cast<char>(header.kind), static_cast<char>(header.flags)};
  append_big_endian(context, header.resume_size);
  append_big_endian(context, block_offset);
  return context;
}

}  // namespace

std::string locate(const std::string& path, uint64_t offset) {
  return fmt::format("{} at offset {}", path, offset);
}

Error damage(const std::string& path, uint64_t offset, std::string cause) {
  return {"the trail is damaged in " + locate(path, offset), std::move(cause),
          "restore the file from a copy and run the same command again, or copy every table "
          "afresh by adding --reload '*' to `strait replicate`"};
}

Error needs_newer_version(const std::string& path, uint64_t offset, std::string cause) {
  return {"cannot read " + locate(path, offset), std::move(cause),
          "use the version of Strait that wrote it, or a newer one"};
}

std::string seal(std::string_view magic, std::string_view body) {
  const size_t size = kEnvelopePrefixSize + body.size() + kChecksumSize;
  ensure(magic.size() == kMagicSize && size <= kMaxEnvelopeSize, "a header fits its envelope");
  std::string bytes;
  bytes.reserve(size);
  bytes.append(magic);
  append_big_endian(bytes, kFormatVersion);
  append_big_endian(bytes, static_cast<uint32_t>(size));
  bytes.append(body);
  append_big_endian(bytes, hash(bytes));
  return bytes;
}

std::optional<size_t> envelope_size(std::string_view bytes) {
  if (bytes.size() < kEnvelopePrefixSize) return std::nullopt;
  const size_t size =
      ByteReader(bytes.substr(kMagicSize + sizeof(kFormatVersion))).big_endian<uint32_t>();
  if (size < kEnvelopePrefixSize + kChecksumSize || size > kMaxEnvelopeSize) return std::nullopt;
  return size;
}

std::optional<std::string_view> unseal(std::string_view magic, std::string_view bytes,
                                       const std::string& path) {
  const auto size = envelope_size(bytes);
  if (!size || *size > bytes.size() || !bytes.starts_with(magic)) return std::nullopt;
  ByteReader envelope(bytes);
  const std::string_view checked = envelope.bytes(*size - kChecksumSize);
  if (envelope.big_endian<uint64_t>() != hash(checked)) return std::nullopt;
  const auto version = ByteReader(bytes.substr(kMagicSize)).big_endian<uint32_t>();
  if (version != kFormatVersion) {
    throw needs_newer_version(
        path, 0,
        fmt::format("it has format version {}, and this program reads version {}", version,
                    kFormatVersion));
  }
  return checked.substr(kEnvelopePrefixSize);
}

std::string encode_file_header(const FileHeader& header) {
  std::string body;
  append_sized(body, header.trail_id);
  append_big_endian(body, header.sequence);
  body.push_back(header.starts_inside_transaction ? 1 : 0);
  append_sized(body, header.key.empty() ? "" : crypto::kCipher);
  append_sized(body, header.key);
  append_sized(body, header.resume);
  return seal(kFileMagic, body);
}

FileHeader decode_file_header(std::string_view bytes, const std::string& path) try {
  const auto sealed = unseal(kFileMagic, bytes, path);
  if (!sealed) {
    throw MalformedBytes(bytes.starts_with(kFileMagic)
                             ? "the file's header is cut short or fails its checksum"
                             : "the file does not start as a Strait trail file does");
  }
  ByteReader body(*sealed);
  FileHeader header{std::string(body.sized()), body.big_endian<uint64_t>(), body.byte() != 0};
  const std::string_view cipher = body.sized();
  const std::string_view key = body.sized();
  if (cipher != (key.empty() ? "" : crypto::kCipher)) {
    throw needs_newer_version(
        path, 0,
        fmt::format("it is encrypted with the unknown cipher {:?} and key {:?}", cipher, key));
  }
  header.key = key;
  header.resume = body.sized();
  return header;
} catch (const MalformedBytes& malformed) {
  throw damage(path, 0, malformed.what());
}

std::string encode_schemas(const SchemaSet& schemas, SchemaSet& described) {
  ensure(schemas.size() <= kMaxSchemaSlots, "a source has at most 1,048,576 table versions");
  if (described.size() < schemas.size()) described.resize(schemas.size());
  std::string entries;
  for (size_t slot = 0; slot < schemas.size(); ++slot) {
    const SchemaRef& schema = schemas[slot];
    if (!schema || schema == described[slot]) continue;
    append_varint(entries, slot);
    append_sized(entries, serialize_schema(*schema));
    described[slot] = schema;
  }
  return entries;
}

void decode_schemas(std::string_view entries, const SchemaSet& known, SchemaSet& schemas) {
  for (ByteReader bytes(entries); !bytes.empty();) {
    const uint64_t slot = bytes.varint();
    if (slot >= kMaxSchemaSlots) throw MalformedBytes("a table's slot is out of range");
    TableSchema schema = parse_schema(bytes.sized());
    const bool unchanged = slot < known.size() && known[slot] && *known[slot] == schema;
    if (slot >= schemas.size()) schemas.resize(slot + 1);
    schemas[slot] =
        unchanged ? known[slot] : std::make_shared<const TableSchema>(std::move(schema));
  }
}

BlockCodec::BlockCodec(const FileHeader& file, TrailKeys* keys, const std::string& path)
    : seed_(hash(file.trail_id, file.sequence)) {
  if (file.key.empty()) return;
  if (keys == nullptr) {
    throw Error("cannot read " + path, "it is encrypted", "name the home that has its key");
  }
  key_ = crypto::derive_key(keys->secret(file.key), encode_file_header(file));
}

std::string BlockCodec::encrypt(uint64_t block_offset, const BlockHeader& header,
                                std::string_view payload) const {
  return crypto::encrypt(key_, block_context(block_offset, header), payload);
}

std::optional<std::string> BlockCodec::decrypt(uint64_t block_offset, const BlockHeader& header,
                                               std::string_view stored) const {
  return crypto::decrypt(key_, block_context(block_offset, header), stored);
}

uint64_t BlockCodec::checksum(uint64_t block_offset, std::string_view bytes) const {
  return hash(bytes, seed_ + block_offset);
}

void BlockCodec::append_header(std::string& out, uint64_t block_offset,
                               const BlockHeader& header) const {
  const size_t start = out.size();
  out.push_back(static_cast<char>(header.kind));
  out.push_back(static_cast<char>(header.flags));
  append_big_endian(out, header.resume_size);
  append_big_endian(out, header.stored_size);
  append_big_endian(out, header.stored_checksum);
  append_big_endian(
      out, static_cast<uint32_t>(checksum(block_offset, std::string_view(out).substr(start))));
}

std::optional<BlockHeader> BlockCodec::decode_header(uint64_t block_offset,
                                                     std::string_view bytes) const {
  ByteReader fields(bytes);
  const BlockHeader header{static_cast<BlockKind>(fields.byte()), fields.byte(),
                           fields.big_endian<uint16_t>(), fields.big_endian<uint64_t>(),
                           fields.big_endian<uint64_t>()};
  const auto expected =
      static_cast<uint32_t>(checksum(block_offset, bytes.substr(0, kCheckedHeaderSize)));
  if (fields.big_endian<uint32_t>() != expected) return std::nullopt;
  return header;
}

}  // namespace strait::trail
