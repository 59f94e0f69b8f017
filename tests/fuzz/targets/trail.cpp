// Trail files and topics, their blocks and records, and the small files beside them.

#include <zstd.h>

#include "base/bytes.h"
#include "connectors/kafka/trail/message_decoder.h"
#include "fuzzing.h"
#include "model/mark.h"
#include "model/schema_change.h"
#include "trail/fake_file_system.h"
#include "trail/file_trail.h"
#include "trail/format.h"
#include "trail/inspector.h"
#include "trail/verifier.h"

namespace strait::fuzz {
namespace {

using namespace trail;

const std::string kTrail = "dirdat/aa";
const std::string kFirstFile = kTrail + "000000000";
const FileHeader kHeader{.trail_id = "0123456789abcdef"};
constexpr std::string_view kResume = "0002";

SchemaChange sample_change() {
  TableDefinition before{.schema = *sample_table(),
                         .indexes = {{.name = "by_a", .columns = {"a"}}},
                         .foreign_keys = {{"to_p", {"id"}, {"shop", "p"}, {"id"}}}};
  TableDefinition after{*sample_table()};
  after.schema.columns[1].name = "b";
  SchemaChange change = change_between(std::move(before), std::move(after));
  change.fills["at"] = "2024-01-01 00:00:00";
  return change;
}

std::string sample_schemas() {
  SchemaSet described;
  return encode_schemas({sample_table()}, described);
}

std::string sample_records() {
  const std::string image = sample_image();
  std::vector<Value> row(sample_table()->columns.size());
  decode_row(image, row);
  std::string tokens;
  append_token(tokens, "user", "ann");
  ChunkBuilder out;
  out.begin({"0001", 1, 1, 1, "node", "0001"});
  out.mark(repair_mark("ann"));
  out.change(RecordKind::insert, 0, {}, row, tokens);
  out.change(RecordKind::update, 0, row, row);
  out.change(RecordKind::remove, 0, row, {});
  out.truncate(std::vector<SchemaSlot>{0});
  out.reshape(0);
  out.diverge(0, "it was rewritten");
  out.counter(serialize_counter({{"shop", "s"}, {"shop", "t"}, "id", 7}));
  out.heartbeat({1, 2});
  out.commit(kResume);
  return out.take().records;
}

/// Its kind, its flags, the size of its resume position, and its payload.
std::string block(BlockKind kind, uint8_t flags, std::string payload = {}) {
  if ((flags & BlockHeader::kCompressed) != 0) {
    std::string packed(ZSTD_compressBound(payload.size()), '\0');
    packed.resize(ZSTD_compress(packed.data(), packed.size(), payload.data(), payload.size(), 1));
    payload = packed;
  }
  const size_t resume_size = (flags & BlockHeader::kBoundary) != 0 ? kResume.size() : 0;
  return std::string{static_cast<char>(kind), static_cast<char>(flags),
                     static_cast<char>(resume_size)} +
         payload;
}

std::string sample_blocks(uint8_t flags) {
  return joined({block(BlockKind::schemas, flags, sample_schemas()),
                 block(BlockKind::records, flags | BlockHeader::kBoundary, sample_records()),
                 block(BlockKind::end_of_file, BlockHeader::kFollowsSync)});
}

/// With true checksums, or nearly all damage would end at those.
std::string file_of(std::string_view blocks) {
  std::string file = encode_file_header(kHeader);
  const BlockCodec codec(kHeader, nullptr, kFirstFile);
  for (const std::string& part : parts_of(blocks)) {
    if (part.size() < 3) continue;
    const std::string_view payload = std::string_view(part).substr(3);
    codec.append_header(
        file, file.size(),
        {static_cast<BlockKind>(part[0]), static_cast<uint8_t>(part[1]),
         static_cast<uint8_t>(part[2]), payload.size(), codec.checksum(file.size(), payload)});
    file += payload;
  }
  return file;
}

bool verify(FileSystem& files) {
  Inspector inspector(files, kFirstFile);
  Verifier verifier(inspector.first_file());
  while (const auto next = inspector.next()) verifier.check(next->chunk);
  return verifier.transactions() > 0;
}

bool recover_and_search(FileSystem& files) {
  const FileTrail trail(files, kTrail);
  const Position resume = trail.open_writer({})->durable_resume();
  const auto reader = trail.open_reader();
  reader->seek(trail.find_resume(trail.oldest_resume()));
  while (const auto next = reader->next()) std::ignore = trail.resume_before(next->start);
  return !resume.empty();
}

bool read_trail_file(std::string_view bytes) {
  FakeFileSystem files;
  files.overwrite(kFirstFile, std::string(bytes));
  bool is_recovered = false;
  try {
    is_recovered = recover_and_search(files);
  } catch (const Error&) {
    is_recovered = false;  // Logdump must still cope with it.
  }
  files.overwrite(kFirstFile, std::string(bytes));
  return inner([&](std::string_view /*bytes*/) { return verify(files); })({}) && is_recovered;
}

/// The same blocks as the messages of a topic, each in two.
bool read_topic(std::string_view blocks) {
  const kafka::TrailSite site;
  kafka::MessageDecoder decoder(site, kHeader.trail_id);
  const std::string file = file_of(blocks);
  ByteReader messages(file);
  decoder.start_file(messages.bytes(encode_file_header(kHeader).size()));
  Verifier verifier(kHeader);
  for (const std::string& part : parts_of(blocks)) {
    if (part.size() < 3) continue;
    const size_t size = part.size() - 3;
    for (const size_t piece : {kBlockHeaderSize + size / 2, size - size / 2}) {
      if (piece == 0) continue;
      if (const auto next = decoder.take(messages.bytes(piece))) verifier.check(next->chunk);
    }
  }
  return verifier.transactions() > 0;
}

bool read_records(std::string_view bytes) {
  Chunk chunk{std::string(bytes), std::make_shared<SchemaSet>(1, sample_table()), bytes.size(),
              Position(kResume)};
  Verifier(kHeader).check(chunk);
  return true;
}

/// The parts are a file's header, the end file and a checkpoint, each less its envelope's sums.
bool read_envelopes(std::string_view bytes) {
  constexpr size_t kMagicSize = 8;
  const Parts parts = parts_of(bytes, 3);
  FakeFileSystem files;
  const FileTrail trail(files, kTrail);
  trail.save_checkpoint("r", {});
  const std::array paths{kFirstFile, kTrail + ".end", "dirdat/" + files.list("dirdat").front()};
  for (size_t i = 0; i < paths.size(); ++i) {
    if (parts[i].size() < kMagicSize || parts[i].size() > kMaxEnvelopeSize / 2) return false;
    files.overwrite(paths[i], seal(parts[i].substr(0, kMagicSize), parts[i].substr(kMagicSize)));
  }
  std::ignore = Inspector(files, kTrail).next();
  return trail.checkpoint("r") && trail.end() && trail.open_writer({});
}

std::string sample_envelopes() {
  FakeFileSystem files;
  const FileTrail trail(files, kTrail);
  trail.save_checkpoint("r", {});
  const std::string checkpoint = "dirdat/" + files.list("dirdat").front();
  std::ignore = trail.open_writer({.trail_id = kHeader.trail_id});
  Parts parts;
  for (const std::string& path : {kFirstFile, kTrail + ".end", checkpoint}) {
    const std::string file = files.contents(path);
    const std::string magic = file.substr(0, 8);
    parts.push_back(magic + std::string(unseal(magic, file, path).value()));
  }
  return joined(parts);
}

}  // namespace

Parsers trail_parsers() {
  const Mark mark{.user = "ann", .tag = "0a", .tables = {"t"}, .fence = 1, .from = "b", .seen = 2};
  return {
      {"file", read_trail_file, {file_of(sample_blocks(0))}, 500},
      {"blocks",
       [](std::string_view bytes) { return read_trail_file(file_of(bytes)); },
       {sample_blocks(0), sample_blocks(BlockHeader::kCompressed)},
       500},
      {"topic", inner(read_topic), {sample_blocks(0)}, 1000},
      {"envelopes", read_envelopes, {sample_envelopes()}, 1000},
      {"records", inner(read_records), {sample_records()}},
      {"schema", inner(calling(parse_schema)), {serialize_schema(*sample_table())}},
      {"change",
       inner([](std::string_view bytes) { return !parse_change(bytes).summary().empty(); }),
       {serialize_change(sample_change())}},
      {"mark", inner(calling(parse_mark)), {serialize_mark(mark)}},
  };
}

}  // namespace strait::fuzz
