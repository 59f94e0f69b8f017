#include "manager/daemon/collector.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/log.h"
#include "base/wait.h"
#include "manager/groups/state.h"
#include "mapping/names.h"
#include "trail/limited_writer.h"
#include "trail/search.h"

namespace strait {
namespace {

using transport::Message;

constexpr size_t kLongestPath = 255;
constexpr std::array kOwnFolders{"dirchk/", "dircrd/", "dirpcs/", "dirprm/",      "dirrpt/",
                                 "dirtmp/", "dirver/", "dirwlt/", "dirdat/spool/"};

/// The trail's name in the home. The path is a peer's, so it is shown only once it proves plain.
std::string permitted_name(const Home& home, const std::string& path, const Grant& grant) {
  const auto is_plain = [](char c) {
    return c > ' ' && c != '\\' && c != '*' && c != '?' && c != '\x7f';
  };
  const bool is_sane = !path.empty() && path.size() <= kLongestPath &&
                       std::ranges::all_of(path, is_plain) && path.find("..") == path.npos &&
                       !path.ends_with('/') && !path.ends_with('.');
  std::string name = is_sane ? home.trail_name(path) : "/";
  if (name.starts_with('/') || name.find('/') == name.npos ||
      std::ranges::any_of(kOwnFolders,
                          [&](const char* folder) { return name.starts_with(folder); })) {
    throw Error("cannot write that trail",
                "its path is not a plain one within a folder of the home", "name it as dirdat/rt");
  }
  if (!is_granted(grant.trails, name))
    throw Error("cannot write " + name, "it is not granted to this peer",
                "pair again, and name it after --trails");
  for (const GroupState& group : load_groups(home)) {
    if (group.outputs.contains(name) ||
        (group.declared.contains(name) && !group.declared.at(name).is_remote))
      throw Error("cannot write " + name, group.title() + " writes it there", "name another trail");
  }
  return name;
}

transport::TrailRequest checked_request(const Message& message) {
  transport::TrailRequest request = transport::to_trail_request(message);
  const std::string& key = request.options.key;
  if (key.empty() || key == kMasterKey ||
      (key.starts_with(kNamedKey) && is_group_name(key.substr(kNamedKey.size()))))
    return request;
  throw Error("cannot open a trail", "its key's name is not valid",
              "use letters, digits and `_ - $ #`");
}

}  // namespace

bool is_granted(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return matches_wildcards(pattern, name, false);
  });
}

void require_same_origin(const FileTrail& trail, const transport::TrailRequest& request) {
  if (request.if_present != transport::IfPresent::resume || trail.directory().sequences().empty())
    return;
  if (trail::trail_id_of(trail.directory()) == request.options.trail_id) return;
  throw Error("cannot write " + request.path,
              "it was written by another group, or from another trail",
              "name another trail; or let its readers finish, delete its files, and ALTER them to "
              "EXTSEQNO 0");
}

std::shared_ptr<void> Collector::take_turn(const std::string& trail, transport::Link& link,
                                           std::stop_source stop) {
  std::unique_lock lock(mutex_);
  const auto is_free = [&] {
    const auto earlier = evictions_.find(trail);
    if (earlier != evictions_.end()) earlier->second();
    return earlier == evictions_.end();
  };
  if (!released_.wait(lock, link.stop(), is_free)) throw Stopped();
  evictions_[trail] = [&link, stop = std::move(stop)]() mutable {
    link.fail("a newer connection has taken its place");
    stop.request_stop();
  };
  return {nullptr, [this, trail](void*) {
            const std::lock_guard releasing(mutex_);
            evictions_.erase(trail);
            released_.notify_all();
          }};
}

void Collector::write(transport::Link& link, const std::string& name,
                      const transport::TrailRequest& request, const std::function<void()>& after) {
  const FileTrail trail = home_.trail(name);
  require_same_origin(trail, request);
  if (request.if_present != transport::IfPresent::resume) {
    const std::lock_guard lock(mutex_);
    if (evictions_.contains(name))
      throw Error("cannot write " + request.path, "another connection is writing it",
                  "wait for it to end", Retry::automatic);
  }
  std::stop_source stop;
  const std::stop_callback on_stop(link.stop(), [&] { stop.request_stop(); });
  const auto turn = take_turn(name, link, stop);
  require_same_origin(trail, request);
  transport::make_way(trail, request);
  {
    const auto writer = open_limited_writer(
        trail, request.options, limit_, [](bool) {}, stop.get_token());
    log::info(fmt::format("collecting {} from {}", name, link.channel().origin().address));
    transport::collect(link, *writer);
  }
  after();
}

Message Collector::receive(transport::Link& link, const Message& message, const Grant& grant) {
  if (message.text("action") != "trail")
    throw Error("cannot serve the request", "only trails and files are taken here",
                "use RMTTRAIL or RMTFILE");
  const transport::TrailRequest request = checked_request(message);
  write(link, permitted_name(home_, request.path, grant), request, [] {});
  return {};
}

void Collector::receive_task(transport::Link& link, const Message& message,
                             const std::function<void(const std::string&)>& apply) {
  transport::TrailRequest request = checked_request(message);
  request.if_present = transport::IfPresent::replace;
  const std::string name = "dirtmp/" + request.path + ".task";
  write(link, name, request, [&] {
    apply(name);
    home_.trail(name).destroy();
  });
}

}  // namespace strait
