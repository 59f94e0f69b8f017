// An alias Extract: the target's end of a passive one. It calls the source, and then collects.

#include <list>

#include "base/log.h"
#include "base/task_group.h"
#include "base/wait.h"
#include "manager/daemon/collector.h"
#include "manager/daemon/daemon.h"
#include "manager/groups/own_groups.h"

namespace strait {
namespace {

using namespace std::chrono_literals;
using transport::Message;

class Alias {
 public:
  Alias(const OwnGroup& own, Group& group)
      : own_(own), group_(group), collector_(own.home, read_manager_file(own.home).disk_limit) {}

  /// Keeps one connection waiting, since each of the passive group's trails takes one.
  void run(const std::stop_token& stop) {
    TaskGroup sessions(stop);
    sessions.spawn([&] {
      std::list<std::pair<std::atomic<bool>, std::jthread>> threads;
      // Only this wakes one that waits for room on the disk.
      const std::shared_ptr<void> on_leaving(nullptr, [&](void*) { sessions.stop(); });
      for (;;) {
        PeerLink peer;
        Message request;
        group_.persist(
            0,
            [&] {
              peer = call_source(sessions.token());
              request = transport::receive_message(*peer.link);
            },
            sessions.token());
        group_.activity.note_hindrance(0, "");
        group_.activity.note_end(0);
        threads.remove_if([](const auto& thread) { return thread.first.load(); });
        auto& [has_ended, thread] = threads.emplace_back();
        thread = std::jthread([this, peer = std::move(peer), request,
                               &has_ended = has_ended](const std::stop_token& done) {
          const std::stop_callback on_done(done, [&] { peer.link->fail("the alias has ended"); });
          collect(peer, request);
          has_ended = true;
        });
      }
    });
    sessions.join();
  }

  void stop_passive() try {
    RemoteHost host = own_.state.remote;
    host.timeout = 3s;
    transport::call(*dial_peer(own_.home, host, {}).link,
                    {{{"action", "stop_passive"}, {"group", own_.state.remote_group}}});
  } catch (const Error& error) {
    log::warn("the passive group may still be running: " + error.cause());
  }

 private:
  PeerLink call_source(const std::stop_token& stop) {
    PeerLink peer = dial_peer(own_.home, own_.state.remote, stop);
    transport::call(*peer.link, {{{"action", "passive"},
                                  {"group", own_.state.remote_group},
                                  {"first", is_first_ ? "1" : ""}}});
    is_first_ = false;
    group_.steering.set_up_done();
    return peer;
  }

  void collect(const PeerLink& peer, const Message& request) try {
    try {
      transport::require_known_protocol(request);
      transport::send_message(*peer.link, collector_.receive(*peer.link, request, peer.grant));
    } catch (const Error& error) {
      log::warn(error.failure() + ": " + error.cause());
      transport::send_error(*peer.link, error);
    }
    peer.link->linger();
  } catch (const std::exception&) {
    return;  // The link is gone, and the passive group asks for another.
  }

  const OwnGroup& own_;
  Group& group_;
  Collector collector_;
  bool is_first_ = true;
};

}  // namespace

void run_own_alias(OwnGroup& own, Group& group, const std::stop_token& stop) {
  Alias alias(own, group);
  alias.run(stop);
  alias.stop_passive();
  throw Stopped();
}

}  // namespace strait
