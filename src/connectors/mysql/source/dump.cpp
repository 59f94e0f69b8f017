#include "connectors/mysql/source/dump.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include "base/random_id.h"
#include "connectors/mysql/binlog/wire.h"
#include "connectors/mysql/sql.h"

namespace strait::mysql {
namespace {

using namespace std::chrono_literals;

constexpr const char* kAction = "read the binary log";
constexpr uint8_t kDumpCommand = 18;
constexpr uint8_t kDumpByGtidsCommand = 30;
constexpr unsigned kCannotSendLog = 1236;
constexpr unsigned kConnectionLost = 2013;

/// The server sends a heartbeat each second.
constexpr Duration kLongestSilence = 60s;

constexpr const char* kSettings = R"(
SET @master_binlog_checksum = @@global.binlog_checksum, @master_heartbeat_period = 1000000000,
    @source_binlog_checksum = @@global.binlog_checksum, @source_heartbeat_period = 1000000000,
    @mariadb_slave_capability = 4)";

}  // namespace

Error log_has_gap(std::string cause) {
  return {"cannot continue in the source's binary log", std::move(cause),
          "if the URL leads to the wrong server, correct it; otherwise run the same command with "
          "--reload '*' to copy every table afresh, and keep binary logs for longer than capture "
          "may be stopped"};
}

Dump::Dump(const DatabaseUrl& url, const LogPoint& start, const std::stop_token& stop,
           Extent extent)
    : connection_(url, stop), extent_(extent) {
  const uint64_t flags = extent == Extent::to_present_end ? 1 : 0;
  connection_.execute(kAction, kSettings);
  // A reader with the number of another would end that one's connection.
  const uint64_t reader_number = random_number() >> 33 | 1U << 30;
  std::string request;
  if (start.addressing == Addressing::mysql_gtids) {
    constexpr uint64_t kThroughGtids = 4;
    const std::string gtids = start.gtids.encode();
    append_little(request, flags | kThroughGtids, 2);
    append_little(request, reader_number, 4);
    append_little(request, 0, 4);  // No file name.
    append_little(request, kFirstEventOffset, 8);
    append_little(request, gtids.size(), 4);
    connection_.send_command(kAction, kDumpByGtidsCommand, request + gtids);
    return;
  }
  const bool by_file = start.addressing == Addressing::file;
  if (!by_file) {
    connection_.execute(kAction,
                        fmt::format("SET @slave_connect_state = {}, @slave_gtid_strict_mode = 1",
                                    quote_text(start.gtids.text())));
  }
  append_little(request, by_file ? start.offset : kFirstEventOffset, 4);
  append_little(request, flags, 2);
  append_little(request, reader_number, 4);
  connection_.send_command(kAction, kDumpCommand, by_file ? request + start.file : request);
}

std::optional<std::string_view> Dump::next(Duration patience) try {
  if (!connection_.has_input(patience)) {
    silence_ += patience;
    if (silence_ < kLongestSilence) return std::nullopt;
    throw ServerError(fmt::format("cannot {}", kAction), kConnectionLost,
                      "the server has been silent for a minute");
  }
  silence_ = {};
  const std::string_view packet = connection_.read_packet(kAction);
  if (!packet.starts_with('\0')) {
    has_ended_ = extent_ == Extent::to_present_end;
    if (has_ended_) return std::nullopt;
    throw ServerError(fmt::format("cannot {}", kAction), kConnectionLost,
                      "the server ended the stream");
  }
  return packet.substr(1);
} catch (const ServerError& error) {
  if (error.code() != kCannotSendLog) throw;
  // The server gives this one number to whatever ends the stream, even its own shutdown.
  for (const char* passing :
       {"Unknown error", "Failed on my_net_write", "same server_", "shutdown"}) {
    if (absl::StrContains(error.cause(), passing))
      throw ServerError(error.failure(), kConnectionLost, error.cause());
  }
  throw log_has_gap(error.cause());
}

}  // namespace strait::mysql
