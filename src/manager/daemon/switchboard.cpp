#include "manager/daemon/switchboard.h"

#include <algorithm>

#include "base/task_group.h"

namespace strait {
namespace {

using namespace std::chrono_literals;
using transport::Link;

/// The last words of one end, such as an error, still reach the other.
void relay(Link& from, Link& to) try {
  for (;;) {
    const transport::Packet packet = from.receive();
    to.send(packet.kind, packet.bytes);
  }
} catch (const std::exception&) {
  // Only its own relay may receive from a link, so this cannot linger on it.
  system_clock().sleep(300ms, {});
  to.fail("the other end has left");
}

}  // namespace

void Switchboard::offer(const std::string& group, Link& alias, const std::function<void()>& check) {
  std::unique_lock lock(mutex_);
  const auto offer = offers_.insert(offers_.begin(), {group, &alias});
  const std::shared_ptr<void> on_leaving(nullptr, [&](void*) { offers_.erase(offer); });
  changed_.notify_all();
  while (!changed_.wait_for(lock, 200ms, [&] { return offer->is_done; })) {
    if (offer->is_taken) continue;
    std::ignore = alias.receive_within({});  // Throws once the alias is gone.
    check();
  }
}

void Switchboard::connect(const std::string& group, Link& passive, std::optional<bool> compresses) {
  std::unique_lock lock(mutex_);
  const auto find = [&] {
    return std::ranges::find_if(
        offers_, [&](const Offer& one) { return one.group == group && !one.is_taken; });
  };
  if (!changed_.wait_for(lock, 2s, [&] { return find() != offers_.end(); }))
    throw Error("cannot reach the target", "its alias Extract has not called", "start it there",
                Retry::automatic);
  Offer& offer = *find();
  offer.is_taken = true;
  lock.unlock();
  const std::shared_ptr<void> on_leaving(nullptr, [&](void*) {
    const std::lock_guard finishing(mutex_);
    offer.is_done = true;
    changed_.notify_all();
  });
  Link& alias = *offer.link;
  alias.compresses = compresses.value_or(!alias.channel().origin().is_loopback);
  transport::send_message(passive, {});
  TaskGroup tasks({});
  tasks.spawn([&] { relay(alias, passive); });
  relay(passive, alias);
  tasks.join();
}

}  // namespace strait
