#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include "base/clock.h"
#include "base/descriptor.h"

/// Sockets that never block.
namespace strait::transport {

struct Address {
  std::string host;
  uint16_t port = 0;

  [[nodiscard]] std::string display() const;
};

[[nodiscard]] Descriptor listen_at(const Address& address);

/// Throws a transient Error.
[[nodiscard]] Descriptor connect_to(const Address& address, Duration timeout,
                                    const std::stop_token& stop);

/// Replaces any socket at `path`, which may be of any length. Only this user can connect.
class PathListener {
 public:
  explicit PathListener(std::string path);
  ~PathListener();  ///< Removes it, since many tools cannot copy a folder that holds a socket.

  [[nodiscard]] const Descriptor& descriptor() const { return listener_; }

 private:
  std::string path_;
  Descriptor listener_;
};

/// None when nobody listens there.
[[nodiscard]] Descriptor connect_to_path(const std::string& path);

/// Waits for a connection. Throws Stopped.
[[nodiscard]] Descriptor accept_from(const Descriptor& listener, const std::stop_token& stop);

/// The other end of a connection.
struct Origin {
  std::string address;
  bool is_loopback = false;
  bool is_own_user = false;  ///< A process of this user on this host.
  int process = 0;           ///< Known only for a socket at a path.
};

[[nodiscard]] Origin origin_of(const Descriptor& connection);

}  // namespace strait::transport
