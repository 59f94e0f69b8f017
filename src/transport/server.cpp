#include "transport/server.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/log.h"
#include "base/wait.h"

namespace strait::transport {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr size_t kMostStrangers = 64;
constexpr size_t kMostConnections = 1024;
constexpr Duration kTimeToIntroduce = 5s;

/// So that a flood of bad connections cannot flood the log.
class FaultLog {
 public:
  void add(const std::string& text) {
    constexpr int kMostInMinute = 20;
    const std::lock_guard lock(mutex_);
    if (steady_clock::now() - since_ > 1min) {
      since_ = steady_clock::now();
      count_ = 0;
    }
    if (++count_ <= kMostInMinute) log::warn(text);
    if (count_ == kMostInMinute) log::warn("further faults of connections go unlogged this minute");
  }

 private:
  std::mutex mutex_;
  steady_clock::time_point since_ = steady_clock::now();
  int count_ = 0;
};

struct Connection {
  ~Connection() { stop.request_stop(); }

  std::stop_source stop;
  std::atomic<bool> is_stranger = true;
  std::atomic<bool> has_ended = false;
  std::jthread thread;
};

Message first_message(Link& link, steady_clock::time_point deadline) {
  const auto left = std::chrono::duration_cast<Duration>(deadline - steady_clock::now());
  const std::optional<Packet> packet = link.receive_within(std::max<Duration>(left, 1ms));
  if (!packet) throw link.channel().lost("it sent no request");
  try {
    return decode_message(link, *packet);
  } catch (const Error&) {
    throw link.channel().lost("it sent no valid request");
  }
}

void converse(Descriptor socket, Connection& connection, const Identity* identity,
              const std::function<Message(Call&)>& handle, FaultLog& faults) {
  const auto deadline = steady_clock::now() + kTimeToIntroduce;
  const std::stop_token stop = connection.stop.get_token();
  Channel channel(std::move(socket), "");
  if (identity != nullptr) channel.secure(*identity, Channel::Role::server, kTimeToIntroduce, stop);
  Call call{std::make_unique<Link>(std::move(channel), kUsualTimeout, stop)};
  call.request = first_message(*call.link, deadline);
  call.admit = [&] {
    connection.is_stranger = false;
    call.link->raise_limit();
  };
  try {
    require_known_protocol(call.request);
    const Message reply = handle(call);
    if (call.link) send_message(*call.link, reply);
  } catch (const Error& error) {
    if (identity != nullptr) faults.add(fmt::format("{}: {}", error.failure(), error.cause()));
    if (call.link) send_error(*call.link, error);
  }
  if (call.link) call.link->linger();
}

}  // namespace

void serve(const Descriptor& listener, const Identity* identity,
           const std::function<Message(Call&)>& handle, const std::stop_token& stop) {
  FaultLog faults;
  std::list<Connection> connections;
  const auto is_waiting = [](const Connection& one) {
    return one.is_stranger && !one.stop.stop_requested();
  };
  for (;;) {
    Descriptor socket = accept_from(listener, stop);
    connections.remove_if([](const Connection& one) { return one.has_ended.load(); });
    if (std::cmp_greater_equal(std::ranges::count_if(connections, is_waiting), kMostStrangers)) {
      const auto oldest = std::ranges::find_if(connections, is_waiting);
      if (oldest != connections.end()) oldest->stop.request_stop();
    }
    if (connections.size() >= kMostConnections) {
      faults.add(fmt::format("refused a connection, as {} are open", kMostConnections));
      continue;
    }
    Connection& connection = connections.emplace_back();
    try {
      connection.thread = std::jthread([&, socket = std::move(socket)]() mutable {
        try {
          converse(std::move(socket), connection, identity, handle, faults);
        } catch (const Stopped&) {
          connection.is_stranger = false;
        } catch (const Error& error) {
          if (connection.is_stranger && identity != nullptr)
            faults.add(fmt::format("{}: {}", error.failure(), error.cause()));
        } catch (const std::exception& error) {
          faults.add(error.what());
        }
        connection.has_ended = true;
      });
    } catch (const std::system_error& error) {
      faults.add(fmt::format("refused a connection: {}", error.what()));
      connections.pop_back();
    }
  }
}

}  // namespace strait::transport
