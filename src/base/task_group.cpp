#include "base/task_group.h"

#include "base/wait.h"

namespace strait {

TaskGroup::TaskGroup(const std::stop_token& parent) : on_parent_stop_(parent, [this] { stop(); }) {}

TaskGroup::~TaskGroup() {
  stop();
  threads_.clear();
}

void TaskGroup::spawn(std::function<void()> task) {
  threads_.emplace_back([this, task = std::move(task)] {
    try {
      task();
    } catch (const Stopped&) {
      return;
    } catch (...) {
      {
        const std::lock_guard lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
      }
      stop();
    }
  });
}

void TaskGroup::join() {
  threads_.clear();
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace strait
