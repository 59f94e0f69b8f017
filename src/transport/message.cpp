#include "transport/message.h"

#include <algorithm>
#include <charconv>

#include "base/bytes.h"

namespace strait::transport {
namespace {

constexpr const char* kProtocol = "1";
constexpr size_t kMostFields = 64;

/// The text goes into logs, where it must not pass for lines of ours.
std::string on_one_line(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return static_cast<uint8_t>(c) < ' '; }, ' ');
  return text;
}

}  // namespace

std::string Message::text(const std::string& name) const {
  const auto found = fields.find(name);
  return found == fields.end() ? "" : found->second;
}

uint64_t Message::number(const std::string& name) const {
  const std::string digits = text(name);
  uint64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

void send_message(Link& link, const Message& message) {
  std::string bytes;
  for (const auto& [name, value] : message.fields) {
    append_sized(bytes, name);
    append_sized(bytes, value);
  }
  link.send(kMessage, bytes);
}

void send_error(Link& link, const Error& error) {
  send_message(link, {{{"failure", error.failure()},
                       {"cause", error.cause()},
                       {"remedy", error.remedy()},
                       {"passing", error.is_transient() ? "1" : ""}}});
}

Message decode_message(const Link& link, const Packet& packet) try {
  if (packet.kind != kMessage) throw MalformedBytes("a packet is of an unexpected kind");
  Message message;
  for (ByteReader bytes(packet.bytes); !bytes.empty();) {
    const std::string name(bytes.sized());
    message.fields[name] = bytes.sized();
    if (message.fields.size() > kMostFields) throw MalformedBytes("a message has too many fields");
  }
  if (!message.has("failure")) return message;
  const bool is_remote = !link.channel().fingerprint().empty();
  throw Error(on_one_line(message.text("failure")) +
                  (is_remote ? " on " + link.channel().origin().address : ""),
              on_one_line(message.text("cause")), on_one_line(message.text("remedy")),
              message.has("passing") ? Retry::automatic : Retry::after_operator_action);
} catch (const MalformedBytes& malformed) {
  throw link.channel().lost(malformed.what());
}

Message call(Link& link, Message request) {
  request.fields["protocol"] = kProtocol;
  send_message(link, request);
  return receive_message(link);
}

void require_known_protocol(const Message& request) {
  if (request.text("protocol") == kProtocol) return;
  throw Error("cannot serve the request", "it is of a protocol that this release does not speak",
              "upgrade Strait on the host that listens");
}

}  // namespace strait::transport
