#pragma once

#include <string>

#include "base/error.h"

namespace strait::mysql {

/// A refusal by the server, or a fault on the way to it.
class ServerError : public Error {
 public:
  /// Chooses the remedy and whether to retry, and takes row values out of `message`.
  ServerError(std::string failure, unsigned code, const std::string& message);

  /// The server's or the client library's error number.
  [[nodiscard]] unsigned code() const { return static_cast<unsigned>(error_code().native); }

  [[nodiscard]] bool lacks_privilege() const;

  /// The statement named a table or a column that is not there.
  [[nodiscard]] bool lacks_object() const { return code() == 1146 || code() == 1054; }
};

}  // namespace strait::mysql
