#pragma once

#include <functional>

#include "transport/message.h"

namespace strait::transport {

/// One connection's first message.
struct Call {
  std::unique_ptr<Link> link;  ///< A handler that answers later may take it.
  Message request;

  /// Says that the caller is known. Until then the connection has five seconds, and gives way to
  /// newer ones.
  std::function<void()> admit;
};

/// Runs `handle` on a thread for each connection, until stopped. What it returns or throws is the
/// last reply. With an identity the connections use TLS.
void serve(const Descriptor& listener, const Identity* identity,
           const std::function<Message(Call&)>& handle, const std::stop_token& stop);

inline constexpr std::chrono::seconds kUsualTimeout{30};

}  // namespace strait::transport
