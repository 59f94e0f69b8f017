#include "base/wait.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/error.h"

namespace strait {
namespace {

/// Lets a stop request interrupt this thread's poll.
struct Doorbell {
  Doorbell() : descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (descriptor < 0) throw os_error("cannot create an event descriptor", errno);
  }
  Doorbell(const Doorbell&) = delete;
  Doorbell& operator=(const Doorbell&) = delete;
  ~Doorbell() { close(descriptor); }

  int descriptor;
};

}  // namespace

int wait_for_descriptor(int descriptor, int events, Duration timeout, const std::stop_token& stop) {
  thread_local const Doorbell doorbell;
  const int bell = doorbell.descriptor;
  const std::stop_callback ring(stop, [bell] { eventfd_write(bell, 1); });
  const timespec limit{timeout.count() / 1'000'000, timeout.count() % 1'000'000 * 1000};
  for (;;) {
    throw_if_stopped(stop);
    std::array<pollfd, 2> watched{
        {{descriptor, static_cast<int16_t>(events), 0}, {bell, POLLIN, 0}}};
    if (ppoll(watched.data(), watched.size(), &limit, nullptr) < 0) {
      if (errno == EINTR) continue;
      throw os_error("cannot wait for input", errno);
    }
    if (watched[1].revents == 0) return watched[0].revents;
    eventfd_t rings = 0;
    eventfd_read(bell, &rings);
  }
}

}  // namespace strait
