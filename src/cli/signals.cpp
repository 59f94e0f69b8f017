#include "cli/signals.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "base/log.h"

namespace strait {

std::stop_token stop_on_signals(int exit_code) {
  // A closed pipe or a file size limit then fails the call that meets it, with a clear error.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const std::stop_source source;
  std::thread([signals, source, exit_code]() mutable {
    int received = 0;
    sigwait(&signals, &received);
    source.request_stop();
    const timespec grace{10, 0};
    // A debugger, or being suspended and continued, interrupts the wait.
    while (sigtimedwait(&signals, nullptr, &grace) < 0 && errno == EINTR) continue;
    log::warn("stopping at once; nothing is lost, and the same command resumes");
    _exit(exit_code);
  }).detach();
  return source.get_token();
}

}  // namespace strait
