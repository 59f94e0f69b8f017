#pragma once

#include <condition_variable>
#include <functional>

#include "manager/secrets/peers.h"
#include "trail/disk_limit.h"
#include "transport/remote_trail.h"

namespace strait {

/// Writes the trails that other homes send. Thread-safe.
class Collector {
 public:
  Collector(Home home, const DiskLimit& limit) : home_(std::move(home)), limit_(limit) {}

  /// Serves a request for a trail, or for the file of a load. Only the latter returns.
  transport::Message receive(transport::Link& link, const transport::Message& request,
                             const Grant& grant);

  /// Keeps a load for a Replicat, passes `apply` its name, and deletes it.
  void receive_task(transport::Link& link, const transport::Message& request,
                    const std::function<void(const std::string& trail)>& apply);

 private:
  /// A sender that calls again takes the place of its earlier connection, which may be half dead.
  [[nodiscard]] std::shared_ptr<void> take_turn(const std::string& trail, transport::Link& link,
                                                std::stop_source stop);
  void write(transport::Link& link, const std::string& trail,
             const transport::TrailRequest& request, const std::function<void()>& after);

  const Home home_;
  const DiskLimit limit_;
  std::mutex mutex_;
  std::condition_variable_any released_;
  std::map<std::string, std::function<void()>> evictions_;
};

/// Throws unless a trail that is to be resumed is new, or has the request's id.
void require_same_origin(const FileTrail& trail, const transport::TrailRequest& request);

/// Whether one of the patterns matches.
[[nodiscard]] bool is_granted(const std::vector<std::string>& patterns, const std::string& name);

}  // namespace strait
