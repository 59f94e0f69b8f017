#include "connectors/mysql/source/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/source/dump.h"

namespace strait::mysql {
namespace {

using namespace std::chrono_literals;

constexpr const char* kAction = "read the state of the binary log";

// The numbers are the versions of the entries' formats.
constexpr const char* kStart = "mysql.start.1";
constexpr const char* kDatabase = "mysql.database.1";
constexpr const char* kAnchor = "mysql.anchor.1";

struct Anchor {
  std::string server;
  FilePlace place;
};

std::string to_text(const std::string& server, const FilePlace& place) {
  return fmt::format("{} {} {} {}", server, place.started, place.offset, place.file);
}

Anchor read_anchor(Ledger& ledger) {
  std::istringstream text(ledger.get(kAnchor).value_or(""));
  Anchor anchor;
  text >> anchor.server >> anchor.place.started >> anchor.place.offset >> std::ws;
  std::getline(text, anchor.place.file);
  return anchor;
}

}  // namespace

History::History(Connection& connection, Ledger& ledger)
    : connection_(connection),
      ledger_(ledger),
      server_(connection
                  .query(kAction, connection.flavor() == Flavor::mysql ? "SELECT @@server_uuid"
                                                                       : "SELECT @@server_id")
                  .at(0)
                  .text(0)) {}

std::vector<History::LogFile> History::list_files() {
  std::vector<LogFile> files;
  for (const ResultRow& row : connection_.query(kAction, "SHOW BINARY LOGS")) {
    files.push_back({row.text(0), row.number(1)});
  }
  return files;
}

uint32_t History::start_time_of(const std::string& file) try {
  Dump dump(connection_.url(), {.file = file, .offset = kFirstEventOffset}, connection_.stop());
  for (EventVerifier verifier;;) {
    const auto bytes = dump.next(1s);
    if (!bytes) continue;
    const Event event = verifier.open(*bytes);
    if (event.type == EventType::format_description) return event.time;
  }
} catch (const MalformedBytes& error) {
  throw log_has_gap(fmt::format("{} cannot be read: {}", file, error.what()));
}

void History::adopt() {
  const LogPoint end = read_log_end(connection_, best_addressing(connection_));
  ledger_.update({{kStart, end.position()},
                  {kDatabase, connection_.database()},
                  {kAnchor, to_text(server_, {end.file, end.offset, start_time_of(end.file)})}});
}

LogPoint History::start() const {
  const auto start = ledger_.get(kStart);
  if (!start) throw log_has_gap("the home does not say where capture began");
  return LogPoint::parse(*start);
}

Addressing History::addressing() const {
  return ledger_.get(kStart) ? start().addressing : best_addressing(connection_);
}

void History::anchor_at(const FilePlace& place) {
  ledger_.update({{kAnchor, to_text(server_, place)}});
}

void History::require_anchor(const FilePlace& anchor) {
  const std::vector<LogFile> files = list_files();
  const auto file = std::ranges::find(files, anchor.file, &LogFile::name);
  if (file == files.end()) {
    // It may have been purged after capture left it, which the server will tell.
    if (!files.empty() && file_number(files.front().name) > file_number(anchor.file)) return;
    throw log_has_gap(fmt::format(
        "the server has no {}: its log was reset, or it is another server", anchor.file));
  }
  if (start_time_of(anchor.file) != anchor.started) {
    throw log_has_gap(fmt::format(
        "{} is not the file that was captured: the log was reset, or this is another server",
        anchor.file));
  }
  if (file->size < anchor.offset) {
    throw log_has_gap(fmt::format(
        "{} has lost changes that were captured, as after a crash without sync_binlog = 1",
        anchor.file));
  }
}

void History::require_continuity(const ResumePoint& resume) {
  const Addressing addressing = resume.point.addressing;
  if (ledger_.get(kDatabase) != connection_.database())
    throw log_has_gap("the URL names another database");
  if (addressing != Addressing::file && addressing != best_addressing(connection_)) {
    throw log_has_gap("the server does not have GTIDs of the kind that were captured");
  }
  const Anchor anchor = read_anchor(ledger_);
  if (anchor.server == server_) {
    require_anchor(anchor.place);
  } else if (addressing == Addressing::file) {
    throw log_has_gap(
        "this is another server, and a failover can be followed only with gtid_mode = ON");
  }
  if (!read_log_end(connection_, addressing).has_reached(resume.point)) {
    throw log_has_gap(
        "the server lacks transactions that were captured: it has another history, or is a replica "
        "that is behind");
  }
}

LogRetention History::retention() {
  const Anchor anchor = read_anchor(ledger_);
  if (anchor.server != server_) return {.expires = true};
  LogRetention retention{
      .lost = true,
      .expires = true,
      .description = fmt::format("Log Number: {}\nRecord Offset: {}",
                                 file_number(anchor.place.file), anchor.place.offset)};
  for (const LogFile& file : list_files()) {
    if (file_number(file.name) < file_number(anchor.place.file)) continue;
    const bool is_anchor = file.name == anchor.place.file;
    retention.retained_bytes +=
        file.size - (is_anchor ? std::min(anchor.place.offset, file.size) : 0);
    // The anchor trails capture by some seconds, and so perhaps by a file.
    retention.lost &= file_number(file.name) > file_number(anchor.place.file) + 1;
  }
  return retention;
}

}  // namespace strait::mysql
