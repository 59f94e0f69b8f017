#pragma once

#include <string>

#include "engine/database_url.h"

namespace strait::mysql {

enum class TlsMode { disabled, preferred, required, verify_identity };

/// What a `mysql://` or `mariadb://` URL says, less the password.
struct Address {
  std::string user;
  std::string host;
  unsigned port = 3306;
  std::string socket;
  std::string database;

  TlsMode tls = TlsMode::preferred;
  std::string tls_authority;
  std::string tls_certificate;
  std::string tls_key;
};

/// Throws Error, also for a parameter that it does not know.
[[nodiscard]] Address parse_address(const DatabaseUrl& url);

}  // namespace strait::mysql
