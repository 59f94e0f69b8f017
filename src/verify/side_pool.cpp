#include "verify/side_pool.h"

#include <future>

namespace strait {

Sides open_sides(const CompareContext& context, const std::stop_token& stop) {
  auto target = std::async(std::launch::async, context.open_target, stop);
  return {context.open_source(stop), target.get()};
}

Sides SidePool::take() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    return open_sides(context_, stop_);
  }
  Sides sides = std::move(idle_.back());
  idle_.pop_back();
  return sides;
}

void SidePool::give_back(Sides sides) {
  const std::lock_guard lock(mutex_);
  if (sides.source) idle_.push_back(std::move(sides));
}

void SidePool::clear() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace strait
