#include "simulation/fiber.h"

#include <absl/base/config.h>
#include <cxxabi.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>
#include <utility>
#include <vector>

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif
#ifdef ABSL_HAVE_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace strait::simulation {
namespace {

constexpr size_t kStackSize = 512 << 10;

/// Fresh pages would cost more than the rest of a schedule.
std::vector<void*> spare_stacks;

void* take_stack() {
  if (!spare_stacks.empty()) {
    void* stack = spare_stacks.back();
    spare_stacks.pop_back();
    return stack;
  }
  const auto guard = static_cast<size_t>(getpagesize());
  void* pages = mmap(nullptr, guard + kStackSize, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages, guard, PROT_NONE) != 0) throw std::bad_alloc();
  return static_cast<char*>(pages) + guard;
}

}  // namespace

Fiber::Fiber() {
#ifdef ABSL_HAVE_THREAD_SANITIZER
  sanitizer_state_ = __tsan_get_current_fiber();
#endif
}

Fiber::Fiber(void (*entry)()) : own_stack_(take_stack()), bottom_(own_stack_), size_(kStackSize) {
  getcontext(&context_);
  context_.uc_stack = {.ss_sp = own_stack_, .ss_size = kStackSize};
  makecontext(&context_, entry, 0);
#ifdef ABSL_HAVE_THREAD_SANITIZER
  sanitizer_state_ = __tsan_create_fiber(0);
#endif
}

Fiber::~Fiber() {
  if (own_stack_ == nullptr) return;
  spare_stacks.push_back(own_stack_);
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  ASAN_UNPOISON_MEMORY_REGION(own_stack_, kStackSize);  // Its last frames never returned.
#endif
#ifdef ABSL_HAVE_THREAD_SANITIZER
  __tsan_destroy_fiber(sanitizer_state_);
#endif
}

void Fiber::switch_to(Fiber& next) {
  auto& in_flight = *reinterpret_cast<Exceptions*>(abi::__cxa_get_globals());
  exceptions_ = std::exchange(in_flight, next.exceptions_);
  next.previous_ = this;
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  __sanitizer_start_switch_fiber(&sanitizer_state_, next.bottom_, next.size_);
#endif
#ifdef ABSL_HAVE_THREAD_SANITIZER
  __tsan_switch_to_fiber(next.sanitizer_state_, 0);
#endif
  swapcontext(&context_, &next.context_);
  arrive();
}

void Fiber::arrive() {
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  __sanitizer_finish_switch_fiber(sanitizer_state_, &previous_->bottom_, &previous_->size_);
#endif
}

}  // namespace strait::simulation
