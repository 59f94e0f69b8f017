#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.h"

namespace strait {
namespace {

/// With the signals that this process blocks or ignores back to their defaults.
pid_t spawn(const std::string& program, std::vector<std::string> words, bool detaches) {
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            (detaches ? POSIX_SPAWN_SETSID : 0));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = STDIN_FILENO; detaches && stream <= STDERR_FILENO; ++stream)
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  pid_t child = 0;
  const int error =
      posix_spawn(&child, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw os_error("cannot run " + program, error);
  return child;
}

/// After an upgrade has replaced the file, this is the new one.
std::string own_program() {
  constexpr std::string_view kReplaced = " (deleted)";
  std::string path = std::filesystem::read_symlink("/proc/self/exe");
  if (path.ends_with(kReplaced)) path.resize(path.size() - kReplaced.size());
  return path;
}

}  // namespace

bool run_shell(const std::string& command) {
  const pid_t child = spawn("/bin/sh", {"sh", "-c", command}, false);
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

int start_detached(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "strait");
  return spawn(own_program(), std::move(arguments), true);
}

void collect_children() {
  while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
}

bool has_ended(int child) { return waitpid(child, nullptr, WNOHANG) != 0; }

}  // namespace strait
