// A file is a run of frames, each an 8-byte size, that many bytes, and their XXH3-64. The first has
// the format's name, the xid and the start; then come the events; an empty one is the last.

#include "connectors/mysql/source/prepared_store.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

namespace strait::mysql {
namespace {

constexpr std::string_view kFormat = "strait xa 1";
constexpr size_t kNumberSize = sizeof(uint64_t);
constexpr size_t kWriteSize = 1 << 20;

void append_frame(std::string& out, std::string_view bytes) {
  append_big_endian(out, uint64_t{bytes.size()});
  out += bytes;
  append_big_endian(out, uint64_t{XXH3_64bits(bytes.data(), bytes.size())});
}

std::string read_frame(File& file, uint64_t& offset) {
  const auto read = [&](uint64_t size) {
    if (size > file.size() - offset) throw MalformedBytes("it is cut short");
    std::string bytes(size, '\0');
    offset += file.read_at(offset, bytes);
    return bytes;
  };
  std::string bytes = read(ByteReader(read(kNumberSize)).big_endian<uint64_t>());
  if (ByteReader(read(kNumberSize)).big_endian<uint64_t>() !=
      XXH3_64bits(bytes.data(), bytes.size()))
    throw MalformedBytes("it fails its checksum");
  return bytes;
}

}  // namespace

std::string PreparedStore::name_for(const LoggedTransaction& transaction) {
  const std::string facts = fmt::format("{} {} {}", transaction.start.time,
                                        transaction.start.gtid.number, transaction.xid);
  return fmt::format("{:016x}", XXH3_64bits(facts.data(), facts.size()));
}

void PreparedStore::save(PreparedTransaction& transaction) {
  FileSystem& files = *context_.files;
  files.create_directories(context_.state_directory);
  const std::string draft = path_of(transaction.name) + ".tmp";
  const auto file = files.open(draft, OpenMode::write);
  file->truncate(0);
  std::string frame;
  std::string out;
  for (const std::string& field :
       {std::string(kFormat), transaction.xid, transaction.start.position()})
    append_sized(frame, field);
  append_frame(out, frame);
  transaction.events.rewind();
  while (const std::optional<Event> event = transaction.events.next()) {
    frame.assign(1, static_cast<char>(event->type));
    append_big_endian(frame, uint16_t{event->flags});
    append_frame(out, frame.append(event->body));
    if (out.size() >= kWriteSize) file->write_at(file->size(), std::exchange(out, {}));
  }
  append_frame(out, {});
  file->write_at(file->size(), out);
  file->sync();
  files.rename(draft, path_of(transaction.name));
  files.sync_directory(context_.state_directory);
  transaction.is_stored = true;
}

PreparedTransaction PreparedStore::load(const std::string& name) const try {
  if (!context_.files->exists(path_of(name))) throw MalformedBytes("it is missing");
  const auto file = context_.files->open(path_of(name), OpenMode::read);
  uint64_t offset = 0;
  std::string frame = read_frame(*file, offset);
  ByteReader heading(frame);
  if (heading.sized() != kFormat) throw MalformedBytes("a later release wrote it");
  PreparedTransaction transaction{std::string(heading.sized()), name,
                                  EventSpool(*context_.files, context_.scratch_directory),
                                  LogPoint::parse(heading.sized())};
  transaction.is_stored = true;
  while (!(frame = read_frame(*file, offset)).empty()) {
    ByteReader bytes(frame);
    transaction.events.append({.type = static_cast<EventType>(bytes.byte()),
                               .flags = bytes.big_endian<uint16_t>(),
                               .body = bytes.rest()});
  }
  return transaction;
} catch (const MalformedBytes& malformed) {
  throw Error("cannot read the prepared XA transaction in " + path_of(name), malformed.what(),
              "restore the file, or run the same command with --reload '*'");
}

void PreparedStore::keep_only(const std::vector<std::string>& names,
                              const LogPoint* reading_start) const {
  if (context_.state_directory.empty() || !context_.files->exists(context_.state_directory)) return;
  for (const std::string& name : context_.files->list(context_.state_directory)) {
    const bool is_needed = std::ranges::count(names, name) > 0 ||
                           (reading_start != nullptr && !name.ends_with(".tmp") &&
                            load(name).start.has_reached(*reading_start));
    if (!is_needed) context_.files->remove(path_of(name));
  }
}

void PreparedStore::note_end(const std::string& name, const LogPoint& point) {
  if (context_.state_directory.empty() || !context_.files->exists(path_of(name))) return;
  const std::lock_guard lock(mutex_);
  ended_.emplace_back(name, point);
}

void PreparedStore::remove_ended(const Position& resume) {
  const std::lock_guard lock(mutex_);
  if (ended_.empty()) return;
  const LogPoint reached = ResumePoint::parse(resume).point;
  for (; !ended_.empty() && !ended_.front().second.has_reached(reached); ended_.pop_front())
    context_.files->remove(path_of(ended_.front().first));
}

}  // namespace strait::mysql
