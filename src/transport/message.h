#pragma once

#include <map>

#include "transport/link.h"

namespace strait::transport {

inline constexpr char kMessage = 'M';

/// A request or a reply: named texts.
struct Message {
  std::map<std::string, std::string> fields;

  /// Empty when it is missing.
  [[nodiscard]] std::string text(const std::string& name) const;

  /// 0 when it is missing or no number.
  [[nodiscard]] uint64_t number(const std::string& name) const;

  [[nodiscard]] bool has(const std::string& name) const { return !text(name).empty(); }
};

void send_message(Link& link, const Message& message);

/// The other end's decode_message throws it.
void send_error(Link& link, const Error& error);

[[nodiscard]] Message decode_message(const Link& link, const Packet& packet);

[[nodiscard]] inline Message receive_message(Link& link) {
  return decode_message(link, link.receive());
}

/// Sends a request, and waits for its reply.
Message call(Link& link, Message request);

/// Throws when the request is of a protocol that this release does not speak.
void require_known_protocol(const Message& request);

}  // namespace strait::transport
