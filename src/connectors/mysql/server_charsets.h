#pragma once

#include "connectors/mysql/binlog/charsets.h"
#include "connectors/mysql/connection.h"

namespace strait::mysql {

/// Asks a server for its character sets, on a connection of its own that it opens when needed.
class ServerCharsets final : public CharsetTables {
 public:
  ServerCharsets(DatabaseUrl url, std::stop_token stop)
      : url_(std::move(url)), stop_(std::move(stop)) {}

  CharsetName charset_of(uint32_t collation) override;
  std::vector<char32_t> look_up(const std::string& charset,
                                std::span<const std::string> sequences) override;

  /// Lives as long as this does.
  [[nodiscard]] Charset& named(const std::string& charset);

 private:
  Connection& connection();

  DatabaseUrl url_;
  std::stop_token stop_;
  std::optional<Connection> connection_;
  std::map<std::string, Charset> by_name_;
};

}  // namespace strait::mysql
