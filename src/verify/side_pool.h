#pragma once

#include <mutex>

#include "verify/options.h"
#include "verify/side.h"

namespace strait {

/// Connects to both databases at once.
[[nodiscard]] Sides open_sides(const CompareContext& context, const std::stop_token& stop);

/// Keeps connections from one comparison for the next. Thread-safe.
class SidePool {
 public:
  SidePool(const CompareContext& context, std::stop_token stop)
      : context_(context), stop_(std::move(stop)) {}

  [[nodiscard]] Sides take();

  /// Only for connections whose last call returned.
  void give_back(Sides sides);

  /// After a lost connection, since the others are likely lost too.
  void clear();

 private:
  const CompareContext& context_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::vector<Sides> idle_;
};

class Follower;

/// What the comparisons of a Survey share, and the few tables that one of them sees.
struct Narrowing {
  SidePool& pool;
  std::shared_ptr<Follower> follower;
  std::vector<ListedTable> sources;
  std::vector<ListedTable> targets;
};

}  // namespace strait
