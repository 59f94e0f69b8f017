#pragma once

#include <condition_variable>
#include <functional>
#include <list>

#include "transport/message.h"

namespace strait {

/// Joins a passive Extract to a connection that its alias has opened. Thread-safe.
class Switchboard {
 public:
  /// Holds the alias's link until it has been used. `check` is called meanwhile, and throws to end
  /// it.
  void offer(const std::string& group, transport::Link& alias, const std::function<void()>& check);

  /// Passes packets both ways until one link fails.
  void connect(const std::string& group, transport::Link& passive, std::optional<bool> compresses);

 private:
  struct Offer {
    std::string group;
    transport::Link* link = nullptr;
    bool is_taken = false;
    bool is_done = false;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Offer> offers_;
};

}  // namespace strait
